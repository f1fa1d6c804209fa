"""Derivatives in every spelling, and losses that the document never defines.

An undefined loss is `sum(G * y)` with a free G, summed over the last values y whose gradient the claim uses. To
first order that is any loss that sees the rest only through them.
"""

from dataclasses import replace
from functools import reduce
from operator import add

from ...terms import Term, build, subterms, substitute, variable
from .arrays import EXAMPLE, OWN, Array
from .choices import Choices
from .context import Context, called_name
from .expressions import Expressions
from .outline import Definition, is_pure_gradient, variable_of
from .syntax import Name, Node, Unreadable
from .vocabulary import FUNCTIONS, WEIGHTS, is_loss


class Derivatives(Expressions):
    def __init__(self, context: Context, choices: Choices, scalars: bool) -> None:
        super().__init__(context, choices, scalars)
        self.placeholder = variable("loss")  # stands for the undefined loss until all its variables are known
        self.pulled: list[Array] = []
        self.jacobian = False  # an array is differentiated by an array
        self.given: Node | None = None

    def read_gradient(self, node: Node, like: Array | None) -> Array:
        if self.outline.habits.differentials:
            raise Unreadable("differentials are not read")
        return self.gradient(node.args[0])

    def gradient(self, variable: Node) -> Array:
        loss = self.context.loss or Node("name", name=self.choose("loss", self.context.losses))
        return self.derivative(loss, variable)

    def read_derivative(self, node: Node, like: Array | None) -> Array:
        of, *by = node.args
        if node.text == "typo":
            self.take_liberty("a missing `∂` is supplied")
        if node.text == "open" and of.kind == "product" and of.args[0].kind in ("bracket", "name", "call"):
            usual = of.args[0].kind == "bracket" and not any(name in of.args[-1].names for v in by for name in v.names)
            if self.choose(("reach", node), [usual, not usual]):
                first = node.with_args(of.args[0], *by)
                return self.value(of.with_args(first, *of.args[1:]))
        if by:
            return self.derivative(of, by[0].bare)
        if of.kind == "name" and not is_loss(of.name) and (of.name.base in WEIGHTS or of.name.base in "bxXzZ"):
            return self.gradient(of)  # ∇W
        return self.derivative(of, self.implied_variable(of))

    def implied_variable(self, of: Node) -> Node:
        """What a `∇` without a subscript differentiates by."""
        options = [argument for argument in of.args[1:] if argument.kind == "name"] if of.kind == "call" else []
        if not options:
            self.take_liberty("the variable of `∇` is guessed")
            definitions = self.context.definitions(called_name(of))[:1]
            names = [*(n for d in definitions for p in d.parameters for n in p.names), *self.context.preactivations[:2]]
            names += [name for body in [d.body for d in definitions] or [of] for name in body.names]
            options = [Node("name", name=name) for name in dict.fromkeys(names) if name.base.lower() not in FUNCTIONS]
        if not options:
            raise Unreadable("`∇` names no variable")
        if options[1:]:
            self.doubts.append(Unreadable("`∇` names no variable"))
        return self.choose(("variable", of), options[:5], 0.6)

    def derivative(self, of: Node, by: Node) -> Array:
        name = called_name(of)
        of_loss = self.is_objective(name)
        abstract = of_loss and self.is_abstract(name, of)
        value = Array(self.placeholder) if abstract else self.value(of)
        whole, reference = self.variable(by)
        if abstract:
            self.pulled.append(whole)
        elif whole.term not in subterms(value.term):
            if name.base and not (self.context.sides[-1].text == "0" and value.term.op == "named"):
                raise self.unconnected(name, by)
        elif of.has("derivative") and self.linear_stand_in:
            raise Unreadable("a second derivative of an undefined function is not read")
        elif value.term.op == "named" or value.letters:
            value = self.perhaps_partial(value, whole.term, of, by)
        return self.differentiated(value, whole, reference)

    def unconnected(self, name: Name, by: Node) -> Unreadable:
        if self.doubts:
            return self.doubts[0]
        target = next(iter(by.names), "it")
        help = f"derive: {name} = ..." if not self.context.definitions(name) else f"derive: ... = ... {target} ..."
        return Unreadable(f"no formula says how `{name}` depends on `{target}`", help)

    def is_objective(self, name: Name) -> bool:
        """Whether the name is a loss: by its letter, or by being undefined and differentiated throughout."""
        if not name.base or name.base.lower() in FUNCTIONS or name in self.bound:
            return False
        head = self.context.sides[0]
        leads = head.kind == "derivative" and called_name(head.args[0]) == name
        leads &= any(variable_of(n) and called_name(n.args[0]) == name for n in self.context.sides[-1].walk())
        return is_loss(name) or (leads and not isinstance(self.context.meanings(name)[0], Definition))

    def is_abstract(self, name: Name, of: Node) -> bool:
        written = self.context.meanings(name)[0] is not None or (
            of.kind == "call" and any(len(d.parameters) == len(of.args) - 1 and self.is_relevant(of, d) for d in self.context.definitions(name))
        )
        general = self.context.passes_gradient_on(name)
        return self.choose(("abstract", name), [general, not general] if written and (general or self.context.sides[-1].differentiates) else [not written], 0.5)

    def variable(self, by: Node) -> tuple[Array, Node]:
        """The whole value that is nudged, and the reference that picks a part of it."""
        if by.kind == "transpose" and by.args[0].bare.kind == "name":
            whole, reference = self.variable(by.args[0].bare)
            return whole, replace(reference, kind="transpose")
        if by.kind == "name":
            whole = self.bound.get(by) or self.bound.get(by.name) or self.whole(by)
        elif by.kind == "call" and not by.text and self.value(by) and by.args[0].name in self.values and by not in self.held:
            meaning = self.function_meaning(by)
            by = self.as_name(by, meaning if isinstance(meaning, Definition) else None)
            whole = self.whole(by)
        else:
            whole, by = self.value(by), Node("name", name=Name("u"))
        if not whole.term.name:
            raise Unreadable("the variable of a derivative is not a value of its own")
        return whole, by

    def perhaps_partial(self, value: Array, nudged: Term, of: Node, by: Node) -> Array:
        """In a chain rule over several paths, `∂y/∂x` holds y's other inputs fixed."""
        top = next((term for term in reversed(list(subterms(value.term, into_names=False))) if term.op == "named"), None)
        if top is None or top is nudged or of.bare.kind not in ("name", "call"):
            return value
        inputs = [term for term in subterms(top.args[0], into_names=False) if term.name]
        others = [term for term in inputs if term is not nudged and nudged in subterms(term)]
        several_paths = sum(node.kind == "derivative" for node in self.context.sides[-1].walk()) > 3
        if nudged not in inputs or not others or not self.choose("partial", [several_paths, not several_paths], 0.7):
            return value
        if not several_paths:
            self.take_liberty(f"the other inputs of `{top.name}` are held fixed")
        direct = substitute(top.args[0], {term: build("stop_gradient", term) for term in others})
        return replace(value, term=substitute(value.term, {top: direct}))

    def differentiated(self, value: Array, whole: Array, reference: Node) -> Array:
        """The axes of the value, then those of the variable."""
        if len(value.sizes) + len(whole.sizes) > 5:
            self.jacobian = True
            raise Unreadable("the derivative has too many axes")
        term = build("jacobian" if value.sizes else "grad", value.term, whole.term)
        theirs = tuple(f"of {n}" for n in range(len(value.sizes)))
        result = self.indexed(Array(term, value.sizes + whole.sizes, theirs + whole.letters, whole.row), reference)
        result = self.transposed(result) if reference.kind == "transpose" else result
        own = theirs[len(value.letters) :]
        result = self.relettered(result, dict(zip(theirs, value.letters)))
        if not own:
            return result
        if not result.rank:
            return replace(self.stacked(result, own), row=value.row)
        self.jacobian = True
        if len(own) + result.rank > 2:
            raise Unreadable("the derivative of an array by a matrix has more than two axes")
        matrix = self.stacked(result, own)
        layout = self.choose(("layout", reference.name), ["numerator", "denominator"], 0.6)
        return matrix if layout == "numerator" else self.transposed(matrix)

    def abstract_loss(self) -> Term:
        """What the placeholder stands for, now that every gradient has been met."""
        pulled = list({array.term: array for array in self.pulled}.values())
        beneath = {array.term: set(subterms(*array.term.args)) for array in pulled}
        last = [array for array in pulled if not any(array.term in under for under in beneath.values())]
        head = self.context.sides[0]
        if len(last) == len(pulled) and (is_pure_gradient(head) or head.kind == "name"):
            return self.given_loss(pulled)
        self.assumptions.append(f"the loss sees the rest only through {', '.join(f'`{a.term.name}`' for a in last)}")
        upstream = [variable(self.identifier(Node("internal", name=Name("G", str(a.term.name)))), a.sizes) for a in last]
        return reduce(add, (build("sum", weights * array.term) for weights, array in zip(upstream, last)))

    def given_loss(self, pulled: list[Array]) -> Term:
        """The loss whose gradient, further down the network, an earlier formula gives."""
        earlier = self.outline.gradients_given(self.context.position, self.context.chain)
        if not earlier or self.context.meanings(called_name(self.context.loss) if self.context.loss else self.context.losses[0])[0]:
            raise self.unconnected(called_name(self.context.loss) if self.context.loss else Name("L"), self.context.sides[0].args[-1] if self.context.sides[0].args else self.context.sides[0])
        by, formula, place = self.choose("given", earlier, 0.6)
        whole, reference = self.variable(by)
        if whole in pulled or not all(array.term in subterms(whole.term) for array in pulled):
            raise Unreadable("the loss is not defined", "derive: L = ...")
        entry = self.indexed(whole, reference)
        weights = self.value(formula, entry)
        if weights.rank != entry.rank or set(weights.letters) - {*entry.letters, EXAMPLE}:
            raise Unreadable("the loss is not defined", "derive: L = ...")
        self.take_liberty(f"it follows from the gradient given on line {place.span.line}")
        self.doubts.append(Unreadable("the loss is not defined", "derive: L = ..."))
        product = self.entrywise("mul", (weights.mapped("stop_gradient"), OWN[: entry.rank]), (entry, OWN[: entry.rank]))
        return build("sum", product.term)
