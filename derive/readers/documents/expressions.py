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
from .syntax import Name, Node, Unreadable
from .vocabulary import FUNCTIONS, is_loss, is_target

_UNREADABLE = {
    "matrix": "a matrix that is drawn out is not read",
    "dots": "terms are left out with dots",
    "prod": "a product over an index is not read",
    "prime": "it is not clear what the prime differentiates by",
    "norm": "only the Euclidean norm is read",
    "infinity": "an infinite value is not read",
}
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
        if node in self.held:
            return self.held[node]
        if not self.bound and (name := self.context.folds.get(node)) and name.name not in self.unfolding:
            return self.reference(name)
        if node.kind == "unreadable" or node.kind in _UNREADABLE:
            raise Unreadable(_UNREADABLE.get(node.kind, node.text))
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
        if node.args[1:]:
            raise Unreadable("a list in brackets is not read")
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
        values = [self.value(argument, like) for argument in arguments]
        if not node.text:
            return self.applied(meaning, function, values)
        if values[1:]:
            raise Unreadable("a prime stands on a function of several arguments")
        if meaning == "entrywise":
            return values[0].mapped("apply", function=self.function(function.name), order=len(node.text))
        if meaning == "softmax":
            raise Unreadable("the derivative of a softmax is not entrywise")
        point = replace(values[0], term=named(self.identifier(Node("name", name=Name("at"))), values[0].term))
        slope = self.applied(meaning, function, [point]).term
        for _ in node.text:
            slope = build("grad", build("sum", slope), point.term)
        return replace(point, term=slope)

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
        listed = definition in self.context.meanings(call.args[0].name)[:1]
        return same and indices and listed and call.args[0].name not in self.unfolding

    def function_meaning(self, call: Node) -> Definition | str:
        function, *arguments = call.args
        name, position = function.name, self.context.position
        written = self.context.written(name) or self.context.written(name._replace(step=None))
        written = [d for d in written if name not in self.calling and not d.body.differentiates]
        options: list[Definition | str] = [d for d in written if len(d.parameters) == len(arguments)][:4]
        simple = all(argument.kind == "name" for argument in arguments) and name not in self.unfolding
        known = isinstance(self.context.meanings(name)[0], Definition | Name)
        if not call.text and name not in self.unfolding and (known and (simple or is_loss(name))):
            options.insert(len(options) if name.base in "σφgf" or not simple else int(bool(options) and self.is_relevant(call, options[0])), "value")
        if arguments[1:] or is_loss(name):
            options += ["scalar"] * (not call.text)
        if not arguments[1:]:
            named_in_prose = [a for a in _ACTIVATIONS if self.outline.mentions(a, position) or (a, name.base) == ("sigmoid", "σ")]
            options += ["entrywise", *named_in_prose * (not written)]
        if not options:
            raise Unreadable(f"the function `{name}` is not defined")
        meaning = self.choose(("function", name, len(arguments), bool(call.text) and "value" in options), options, 0.8)
        if meaning in _ACTIVATIONS:
            self.assumptions.append(f"`{name}` is the {meaning}")
            if (meaning, name.base) != ("sigmoid", "σ"):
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
            head = replace(meaning.head, indices=meaning.head.indices)
            result = self.body_of(meaning._replace(head=head, parameters=()), function, keep=tuple(hidden.values()))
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
        total = Array(variable(self.identifier(Node("name", name=name._replace(label="0")))))
        for argument in arguments:
            weights = variable(self.identifier(Node("name", name=Name("G", str(name)))), argument.sizes)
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
        if name == "max" and function.indices and function.indices[0] in (entry := self.value(arguments[0])).letters:
            return self.call_builtin(name, self.stacked(entry, function.indices[:1]), function)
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
