"""A formula's tree as an array: constants, brackets, cases and calls of functions."""

from dataclasses import replace
from fractions import Fraction

from ...terms import OPS, Function, build, named, number, variable
from .arrays import OWN, Array, Misfit
from .choices import Choices
from .context import Context
from .operations import COMPARISONS, Operations
from .outline import Definition
from .scope import is_vectorised
from .syntax import UNREADABLE, Name, Node, Unreadable
from .vocabulary import FUNCTIONS, is_loss, is_target

_ACTIVATIONS = ("sigmoid", "tanh", "softmax", "relu", "identity")


class Expressions(Operations):
    def __init__(self, context: Context, choices: Choices, scalars: bool) -> None:
        super().__init__(context, choices, scalars)
        self.functions: dict[Name, Function] = {}
        self.held: dict[Node, Array] = {}  # expressions that are differentiated by, as if they were names
        self.calling: list[Name] = []
        self.linear_stand_in = False  # an unknown scalar function is modelled to first order only

    def value(self, node: Node, like: Array | None = None) -> Array:
        if node.kind == "name":
            return self.read_name(node, like)
        if known := self.bound.get(node) or self.held.get(node):
            return known
        if not self.bound and (name := self.context.folds.get(node)) and name.name not in self.unfolding:
            return self.reference(name)
        if node.kind == "unreadable" or node.kind in UNREADABLE:
            raise Unreadable(UNREADABLE.get(node.kind, node.text))
        value: Array = getattr(self, f"read_{node.kind}")(node, like)
        if node in self.context.variables and not value.term.name:
            value = self.held[node] = replace(value, term=named(self.identifier(node), value.term))
        return value

    def read_name(self, node: Node, like: Array | None) -> Array:
        name = node.name
        if name.base in ("I", "𝟙", "π", "e") and name not in self.bound and not self.context.meanings(name)[0]:
            if name == Name("π") and not node.indices:
                return Array(build("pi"))
            if name.base in "I𝟙" and self.scalars:
                return Array(number(1))
            if name.base in "I𝟙" and (name.base == "I" or len(node.indices) == 2):
                return self.identity(node.indices if len(node.indices) == 2 else ())
            if name.base == "𝟙":
                rank = self.choose(("ones", node), [1, 2])
                return self.ones(tuple(self.sizes.fresh() for _ in range(rank)))
        return self.reference(node, like)

    def read_number(self, node: Node, like: Array | None) -> Array:
        if len(node.text) > 30:
            raise Unreadable("a number has more than 30 digits")
        return Array(number(Fraction(node.text), node.text if "." in node.text else None))

    def read_sqrt(self, node: Node, like: Array | None) -> Array:
        return self.value(node.args[0], like).mapped("sqrt")

    def read_entry(self, node: Node, like: Array | None) -> Array:
        inner = node.args[0]
        letters = replace(node, name=Name(f"({inner.text})"), args=())
        return self.indexed(self.value(inner), letters)

    def read_kronecker(self, node: Node, like: Array | None) -> Array:
        return self.mask(node.text, node.indices)

    def read_relation(self, node: Node, like: Array | None) -> Array:
        return self.broadcast(COMPARISONS[node.text], *self.operands(node.args, like, alike=True))

    def read_bracket(self, node: Node, like: Array | None) -> Array:
        if node.text == "⟨" and len(node.args) == 2:
            product = self.scaled("mul", *self.operands(node.args, None, alike=True))
            return self.total(product, axes=range(product.rank))
        if node.args[1:]:  # a concatenation, which stays closed
            self.doubts.append(Unreadable("values that are joined in brackets are not read"))
            return self.held.setdefault(node, self.declared(Node("name", name=Name("joined"), bold=True), None))
        value = self.value(node.args[0], like if node.text not in "|‖" else None)
        if node.text == "|" and value.rank == 2:
            return self.call_builtin("det", value, node)
        if node.text == "‖" and value.rank:
            return self.total(replace(value, term=value.term**2), axes=range(value.rank)).mapped("sqrt")
        return value.mapped("abs") if node.text in "|‖" else value

    def read_power(self, node: Node, like: Array | None) -> Array:
        base, exponent = node.args
        if base.kind == "bracket" and base.text in "‖|" and exponent.text == "2":
            value = self.value(base.args[0])
            return self.total(replace(value, term=value.term**2), axes=range(value.rank))
        return super().read_power(node, like)

    def read_cases(self, node: Node, like: Array | None) -> Array:
        """The last case takes what the others leave."""
        *earlier, (last, _) = zip(node.args[::2], node.args[1::2])
        result = self.value(last, like)
        for written, condition in reversed(earlier):
            if condition.kind not in ("relation", "kronecker"):
                raise Unreadable("the condition of a case is not understood")
            if condition.kind == "relation" and condition.text == "=":
                self.doubts.append(Unreadable("a case is picked by an exact value"))
            value, mask = self.value(written, like), self.value(condition, like)
            if condition.kind == "kronecker":
                chosen = self.broadcast("mul", mask, value)
                result = self.broadcast("add", chosen, self.broadcast("mul", replace(mask, term=1 - mask.term), result))
            else:
                result = self.entrywise("where", *((x, OWN[: x.rank]) for x in (mask, value, result)))
        return result

    def read_call(self, node: Node, like: Array | None) -> Array:
        function, *arguments = node.args
        if function.name == Name("φ") and self.customary and (activation := self.context.activation) and not self.is_output(node):
            node = node.with_args(function := replace(function, name=activation), *arguments)
        builtin = FUNCTIONS.get(function.name.base.lower())
        if builtin and not node.text:
            return self.read_builtin(builtin, node, like)
        meaning = builtin or self.function_meaning(node)
        if meaning == "value":
            return self.reference(self.as_name(node))
        if isinstance(meaning, Definition) and not node.text and self.is_own_value(node, meaning):
            return self.reference(self.as_name(node, meaning))
        if meaning == "scalar":
            return self.unknown_scalar(function.name, [self.value(a) for a in arguments if not all(map(is_target, a.names))])
        if isinstance(meaning, Definition) and is_vectorised(meaning) and arguments[0].indices:
            whole = self.value(replace(arguments[0], indices=()))
            head = replace(meaning.head, indices=meaning.parameters[0].indices)
            parameter = replace(meaning.parameters[0], indices=())
            entry = replace(function, indices=arguments[0].indices)
            return self.applied(meaning._replace(head=head, parameters=(parameter,)), entry, [whole])
        values = [self.value(argument, like) for argument in arguments]
        if not node.text:
            return self.applied(meaning, function, values)
        if values[1:]:
            raise Unreadable("a prime stands on a function of several arguments")
        if meaning == "entrywise":
            return values[0].mapped("apply", function=self.function(function.name), order=len(node.text))
        if meaning == "softmax":
            raise Unreadable("the derivative of a softmax is not entrywise")
        point = values[0]
        if not point.term.name or (isinstance(meaning, Definition) and len(set(meaning.body.names) - meaning.body.called) > 1):
            point = replace(point, term=named(self.identifier(Node("internal", name=Name("at"))), point.term))
        slope = self.applied(meaning, function, [point]).term
        for _ in node.text:
            slope = build("grad", build("sum", slope), point.term)
        return replace(point, term=slope)

    def is_output(self, call: Node) -> bool:
        """Whether a customary activation is another one than that whose derivative the claim uses."""
        primed = [n.args[1].name.step for side in self.context.sides for n in side.walk() if n.kind == "call" and n.text]
        return call.args[1].name.step not in primed and None not in primed

    def read_prime(self, node: Node, like: Array | None) -> Array:
        """`y'` where y is a function of one variable; on a matrix it is a transpose."""
        inner = node.args[0]
        definitions = self.context.definitions(inner.name)[:1]
        written = [part for d in definitions for part in d.parameters or [d.body]] or [inner]
        names = {part.name: part for body in written for part in body.walk() if part.kind == "name" and part.name not in body.called}
        if len(names) == 1 and inner.name not in names:
            return self.derivative(inner, *names.values())
        if (value := self.value(inner)).rank < 2:
            raise Unreadable("it is not clear what the prime differentiates by")
        return self.transposed(value)

    def read_restricted(self, node: Node, like: Array | None) -> Array:
        self.doubts.append(Unreadable("the condition after the bar is not read"))
        return self.value(node.args[0], like)

    def read_prod(self, node: Node, like: Array | None) -> Array:
        logarithm = node.over("call", Node("name", name=Name("log")), node.args[0])
        return self.read_sum(node.with_args(logarithm, *node.args[1:]), like).mapped("exp")

    def as_name(self, call: Node, definition: Definition | None = None) -> Node:
        """`h(x^{(i)})` as the value `h^{(i)}`."""
        function, *arguments = call.args
        example = function.example or next((a.example for a in arguments if a.example), "")
        indices = arguments[0].indices if definition and is_vectorised(definition) else ()
        return replace(function, example=example, indices=function.indices + indices)

    def is_own_value(self, call: Node, definition: Definition) -> bool:
        """Whether the function is called on the very names that it was defined with."""
        pairs = list(zip(call.args[1:], definition.parameters))
        same = all(a.kind == "name" and a.name == p.name and a.name not in self.bound for a, p in pairs)
        indices = is_vectorised(definition) or all(a.indices == p.indices for a, p in pairs)
        same = same and (call.args[0].name.base not in "σφg" or call in self.context.variables)
        listed = definition in self.context.meanings(call.args[0].name)[:1]
        return same and indices and listed and call.args[0].name not in self.unfolding

    def function_meaning(self, call: Node) -> Definition | str:
        function, *arguments = call.args
        name, context = function.name, self.context
        written = context.definitions(name) or context.definitions(name._replace(step=None))
        written = [d for d in written if d.is_readable and not d.body.differentiates and len(d.parameters) == len(arguments)]
        written = [d for d in written if name not in self.calling and not (name in context.primed and d.head.indices)][:4]
        simple = all(argument.kind == "name" for argument in arguments) and name.base not in "σφg"
        if not call.text and name not in self.unfolding and context.meanings(name)[0] and (simple or is_loss(name)):
            usual = not written or not self.is_relevant(call, written[0])
            if self.choose(("value", name), [usual, not usual]):
                return "value"
        options: list[Definition | str] = [*written]
        if (arguments[1:] and name.base not in "Pp") or is_loss(name):
            options += ["scalar"] * (not call.text)
        if not arguments[1:]:
            labelled = [a for a in _ACTIVATIONS if a == name.label.lower()]
            spoken = [a for a in _ACTIVATIONS if self.outline.mentions(a, context.position) or (a, name.base) == ("sigmoid", "σ")]
            near = written and written[0].place and not self.outline.distance(written[0].place, context.position)[0]
            general = name in context.primed and context.sides[0].kind != "call" and not is_loss(name)
            if context.customs and not general:
                options += [*spoken, *_ACTIVATIONS] * (not written)
            options = [*["entrywise"] * general, *labelled, *options, "entrywise", *spoken * (not near)]
        if not options:
            raise Unreadable(f"the function `{name}` is not defined")
        meaning = self.choose(("function", name._replace(step=None) if name.step and name.step.letter else name), list(dict.fromkeys(options)), 0.6)
        if meaning in _ACTIVATIONS:
            self.assumptions.append(f"`{name}` is the {meaning}")
            if (meaning, name.base) != ("sigmoid", "σ") and meaning != name.label.lower():
                self.take_liberty(f"it holds if `{name}` is the {meaning}")
        elif meaning in ("entrywise", "scalar"):
            self.unknown.append(name)
        return meaning

    def is_relevant(self, call: Node, definition: Definition | str) -> bool:
        return isinstance(definition, Definition) and (
            self.context.is_relevant(definition) or any(a.name != p.name for a, p in zip(call.args[1:], definition.parameters))
        )

    def function(self, name: Name) -> Function:
        """A function that is primed without its layer is the same as with it."""
        same = next((f for other, f in self.functions.items() if other[:2] == name[:2] and not (other.step and name.step)), None)
        if name not in self.functions:
            self.functions[name] = same or Function(self.identifier(Node("name", name=name)))
        return self.functions[name]

    def applied(self, meaning: Definition | str, function: Node, values: list[Array]) -> Array:
        if meaning == "entrywise":
            return values[0].mapped("apply", function=self.function(function.name))
        if isinstance(meaning, str):
            return values[0] if meaning == "identity" else self.call_builtin(meaning, values[0], function)
        if len(self.calling) > 8:
            raise Unreadable("functions are nested more than 8 deep")
        outer, hidden = self.bound, {letter: f"{letter}@" for value in values for letter in value.letters}
        values = [replace(value, letters=tuple(hidden[letter] for letter in value.letters)) for value in values]
        self.bound = {key: value for p, value in zip(meaning.parameters, values) for key in (p, p.name)}
        self.calling.append(function.name)
        try:
            result = self.body_of(meaning._replace(parameters=()), function, keep=tuple(hidden.values()))
        finally:
            self.bound = outer
            self.calling.pop()
        result = self.relettered(result, {new: old for old, new in hidden.items()})
        if is_loss(function.name) and result.rank:
            result = self.total(result, axes=range(result.rank))
        return self.picked(result, dict(enumerate(function.indices[: result.rank])))

    def unknown_scalar(self, name: Name, arguments: list[Array]) -> Array:
        """To first order, any scalar function is a constant plus a weighted sum of its arguments."""
        if name in self.values or not arguments:
            raise Unreadable(f"the function `{name}` is not defined")
        self.linear_stand_in = True
        total = Array(variable(self.identifier(Node("internal", name=name._replace(label="0")))))
        for argument in arguments:
            weights = variable(self.identifier(Node("internal", name=Name("G", str(name)))), argument.sizes)
            total = self.scaled("add", total, self.total(replace(argument, term=weights * argument.term), axes=range(argument.rank)))
        self.values[name] = total
        return total

    def read_builtin(self, name: str, call: Node, like: Array | None) -> Array:
        function, *arguments = call.args
        keywords = [argument for argument in arguments if argument.kind == "relation" or argument.kind == "kronecker"]
        arguments = [argument for argument in arguments if argument not in keywords]
        if name in ("sum", "mean") and len(arguments) == 1:
            body = self.value(arguments[0])
            total = self.summed(body, "", call.with_args(arguments[0])) if body.sizes else body
            if name == "sum":
                return total
            count = self.summed(self.ones(body.sizes, body.letters), "", call.with_args(arguments[0]))
            return self.scaled("div", total, count)
        if len(arguments) == 2 and name in ("dot", "multiply", "outer"):
            sign = {"dot": "@", "multiply": "⊙", "outer": "⊗"}[name]
            return self.value(call.over("product", *arguments, text=" " + sign))
        if name == "prod" and arguments[1:]:
            self.take_liberty("`prod` is whichever product fits")
            return self.value(call.over("product", *arguments, text=" " + "·" * len(arguments[1:])))
        if len(arguments) == 2 and name in ("max", "min", "crossentropy"):
            a, b = self.operands(tuple(sorted(arguments, key=lambda a: bool(a.names) and is_target(a.names[0]))), like, alike=True)
            if name != "crossentropy":
                return self.broadcast(f"{name}imum", a, b)
            terms = self.broadcast("mul", b, a.mapped("log"))
            return self.total(terms, axes=range(terms.rank)).mapped("neg")
        if len(arguments) != 1:
            raise Unreadable(f"`{name}` is not read with {len(arguments)} arguments")
        if name == "softmax" and arguments[0].kind == "name" and arguments[0].indices and not self.scalars:
            entry = self.value(arguments[0])
            if not entry.rank:
                whole = self.stacked(entry, arguments[0].indices[-1:])
                return self.picked(self.call_builtin(name, whole, function), {0: arguments[0].indices[-1]})
        over = (*function.indices, *function.name.label[:1])[:1]
        if name == "max" and over and over[0] in (entry := self.value(arguments[0])).letters:
            return self.call_builtin(name, self.stacked(entry, over), function)
        if name == "log" and (function.name.step or function.indices or function.name.label not in ("", "e")):
            raise Unreadable("a logarithm to another base is not read")
        value = self.call_builtin(name, self.value(arguments[0], like if name in OPS and OPS[name].entrywise else None), function)
        return self.indexed(value, function) if name == "softmax" else value

    def call_builtin(self, name: str, x: Array, function: Node) -> Array:
        if name in ("softmax", "logsumexp", "max") and not x.rank:
            if not self.scalars:
                raise Misfit(f"`{name}` needs a vector")
            return x.mapped("apply", function=self.function(Name(name)))
        match name:
            case "softmax":
                self.normalised = True
                return x.mapped(name, axis=len(x.letters) + self.class_axis(x.rank))
            case "logsumexp" | "max" if x.rank == 1:
                return replace(x.mapped(name, axis=-1), sizes=x.sizes[:-1])
            case "trace" | "det":
                return x if self.scalars else replace(self.square(x).mapped(name), sizes=x.sizes[:-2])
            case "diag" if x.rank == 1:
                return self.contract([(x, OWN[:1]), (self.identity(), OWN[:2])], OWN[:2])
            case "diag":
                return x if self.scalars else self.contract([(self.square(x), OWN[:1] * 2)], OWN[:1])
            case "sech":
                return replace(x, term=1 / build("cosh", x.term))
            case "tan":
                return replace(x, term=build("sin", x.term) / build("cos", x.term))
            case _ if name in OPS and OPS[name].entrywise and OPS[name].arity == 1:
                return x.mapped(name)
        raise Unreadable(f"`{name}` is not read here")
