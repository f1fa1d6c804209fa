"""Gives each script and each juxtaposition its meaning, by the document's habits.

A script is part of a name (`W_{hh}`, `a^{[l]}`), an index (`x_j`, `x^{(i)}`) or an operation (`W^T`, `x^2`).
"""

import re
from dataclasses import replace
from enum import Enum
from functools import partial

from .habits import Habits, summed_letters
from .syntax import Name, Node, Step, joined
from .vocabulary import ACTIVATION_LETTERS, FUNCTION_LETTERS, FUNCTIONS, VALUE_WORDS, WEIGHTS, is_loss

LABEL = "y"  # the index of the right class, as in `p_y` and `1[j = y]`
_NO_LOSS = dict(zip("CEℓl", "𝐶𝐸𝓁𝑙"))  # for a cell state or logits, which are told from a loss by the font
_DEEPEST = 60
_SUPERSCRIPT = re.compile(r"[\[(⟨<][^\[\]()⟨⟩<>]*[\])⟩>]|`[^`]*`|['*⊤]|T$|[^\[(⟨<`'*⊤]+?(?=$|T$|[\[(⟨<`'*⊤])|.")


class Dialect(Enum):
    """Readings of subscripts that change the whole document."""

    PLAIN = "plain"
    EXAMPLES = "the first subscript i or n counts examples"
    LAYERS = "each index letter stands for its own layer"


class Resolver:
    def __init__(self, habits: Habits, dialect: Dialect) -> None:
        self.habits, self.dialect = habits, dialect

    def chain(self, written: list[Node]) -> list[Node]:
        sides = [self.side(side) for side in written]
        return [_with_sums_widened(side, free_letters(sides[0]) if n else set()) for n, side in enumerate(sides)]

    def side(self, written: Node) -> Node:
        level = [node := self.resolve(written)]
        for _ in range(_DEEPEST):
            if not (level := [arg for part in level for arg in part.args]):
                return node
        return written.over("unreadable", text=f"the formula is nested more than {_DEEPEST} deep")

    def resolve(self, node: Node) -> Node:
        match node.kind:
            case "symbol":
                return self.symbol(node)
            case "scripted":
                return self.scripted(self.resolve(node.args[0]), node)
            case "product":
                return self.product(node)
            case "sum" | "prod":
                return self.total(node)
            case "relation":
                return self.relation(node)
            case "add":
                return _without_dots(node.with_args(*map(self.resolve, node.args)))
        return node.with_args(*map(self.resolve, node.args))

    def size(self, node: Node, subject: Node) -> Node:
        """A dim. Its scripts are all part of its name, and may follow the layer of the shape's subject."""
        symbols = [part for part in node.parts if part.kind == "symbol"]
        if (
            not symbols
            or node.kind not in ("symbol", "bracket")
            or node.has("add", "product") * (node.kind != "symbol" and not symbols[0].args)
        ):
            text = "".join(part.text for part in node.parts if part.kind in ("symbol", "number"))
            return replace(node.over("name"), name=Name(text + "x" * (bool(symbols) or not text)))
        name = Name(symbols[0].text)
        letters = {n.step.letter for n in subject.names if n.step} | self.habits.steps["sup"]
        for script in symbols[0].args:
            step = Step.parse(script.text.strip("[]()"))
            if step and step.letter in letters | {""}:
                name = name._replace(step=step)
            else:
                name = name._replace(label=name.label + script.text.replace("`", ""))
        return replace(node.over("name"), name=name)

    def symbol(self, symbol: Node) -> Node:
        base = _NO_LOSS[symbol.text] if symbol.text in self.habits.lookalikes else symbol.text
        node = replace(symbol, kind="name", args=(), text="", name=Name(base))
        operations: list[Node] = []
        for script in symbol.args:
            if script.kind == "sub":
                node = self.subscript(node, script.text)
            elif symbol.text == "e" and script.args and not re.fullmatch(r"[T⊤]|[\[(]\w[\])]", script.text):
                return symbol.over("call", _name(symbol, "exp"), self.resolve(script.args[0]))
            else:
                node = self.superscript(node, script, operations)
        if node.name.base == "δ" and len(node.indices) == 2 and not node.name.step and not node.example:
            return replace(node, kind="kronecker", name=Name(""))
        if node.name.base in "𝟙I" and any(script.args and script.args[0].kind == "relation" for script in symbol.args):
            return self.resolve(symbol.args[0].args[0])
        if self.dialect is Dialect.LAYERS and not node.name.step and "".join(node.indices).isalpha():
            node = _renamed(node, step=Step("layer", sum(map(ord, "".join(node.indices))) // len(node.indices) - 105))
        for operation in operations:
            node = replace(operation, args=(node, *operation.args), start=symbol.start, end=symbol.end)
        return node

    def subscript(self, node: Node, text: str) -> Node:
        base, habits = node.name.base, self.habits
        if (base, text) in habits.named_subscripts:
            return _labelled(node, text)
        text = re.sub(r"y(?:_\w+|\(\w\))", LABEL, text)
        count = len(text.replace(",", ""))
        for part in text.strip("()[]").split(","):
            step, letters = Step.parse(part), re.findall(r"\w'?", part)
            familiar = (
                (base, count) in habits.indexed
                and part.islower()
                and part.isalpha()
                and base not in "WU" * (count == 1)
            )
            if (
                step
                and not node.name.step
                and (step.letter in habits.steps["sub"] or (not step.letter and base in habits.numbered))
            ):
                node = _renamed(node, step=step)
            elif part.isdigit() and base not in habits.numbered and base not in "δℒLJ𝟙" and len(part) < 3:
                node = replace(node, indices=(*node.indices, *part))
            elif step and not step.letter and not node.name.step and base in "δℒLJ":
                node = _renamed(node, step=step)
            elif (
                "".join(letters) == part
                and part.lower() not in VALUE_WORDS + ("in",) * ("n" not in habits.indices)
                and (
                    {letter[0] for letter in letters} <= habits.indices
                    or (familiar and len(part) < 4)
                    or (
                        base == "δ"
                        and count == 2
                        and bool(set(part) & habits.indices or "," in text or part[0] != part[1])
                    )
                )
            ):
                node = replace(node, indices=(*node.indices, *letters))
            else:
                node = _labelled(node, part)
        if self.dialect is Dialect.EXAMPLES and node.indices and base not in WEIGHTS | {"b", "β", "γ"}:
            example = next((index for index in node.indices if index in "in"), "")
            node = replace(
                node, example=node.example or example, indices=tuple(i for i in node.indices if i != example)
            )
        return node

    def superscript(self, node: Node, script: Node, operations: list[Node]) -> Node:
        base, habits = node.name.base, self.habits
        exponent = script.args[0] if len(script.args) == 1 else None
        parts = _SUPERSCRIPT.findall(script.text)
        for part in parts:
            inner, enclosed = part.strip("[]()⟨⟩<>"), part[0] in "[(⟨<"
            step = Step.parse(inner)
            layered = base in habits.layered and not node.name.step
            if part in ("T", "⊤", "'") or part.lower() == "`t`":
                operations.append(Node("prime" if part == "'" else "transpose"))
            elif step and not step.offset and self.is_example(step.letter, enclosed, node):
                node = replace(node, example=step.letter)
            elif (
                step
                and not node.name.step
                and (enclosed or step.letter in habits.steps["sup"] or (layered and step.letter in "nN"))
            ):
                node = _renamed(node, step=step)
            elif part == "2" and base in habits.variances:
                node = _labelled(node, "²")
            elif (
                exponent
                and len(parts) == 1
                and not re.fullmatch(r"[\[(]?(?:[a-z]{2,}|[A-Z]+|`\w+`|[fioxhcgq-v])[\])]?", part)
            ):
                operations.append(Node("power", (self.resolve(exponent),)))
            elif part.lstrip("-").isdigit() and not enclosed:
                operations.append(Node("power", (script.over("number", text=part),)))
            elif part == "-":
                operations.append(Node("power", (script.over("number", text="-1"),)))
            else:
                node = _labelled(node, inner)
        return node

    def is_example(self, letter: str, enclosed: bool, node: Node) -> bool:
        if not letter or node.name.base in WEIGHTS:
            return False
        if letter in self.habits.steps["sup"]:
            return letter == "i" and enclosed and node.name.base in "xy"
        return letter == "i" or letter in self.habits.summed or (enclosed and letter in "jkmnps")

    def scripted(self, node: Node, written: Node) -> Node:
        """The scripts of a bracket."""
        for script in written.args[1:]:
            text = script.text.strip("`")
            if script.kind == "sub" and node.text == "‖":
                node = node if text in ("2", "F") else replace(node, kind="norm", text=text)
            elif script.kind == "sub" and node.kind == "number":
                node = (
                    self.resolve(script.args[0])
                    if script.args and script.args[0].kind == "relation"
                    else _name(node, "𝟙")
                )
            elif script.kind == "sub":
                node = replace(written.over("entry", node), indices=tuple(re.findall(r"\w'?", text)))
            elif text in ("T", "⊤", "t", "'"):
                node = written.over("prime" if text == "'" else "transpose", node)
            elif text in ("-T", "-⊤"):
                node = written.over("transpose", written.over("power", node, script.over("number", text="-1")))
            elif len(script.args) == 1 and script.args[0].kind != "bracket":
                node = written.over("power", node, self.resolve(script.args[0]))
            else:
                node = written.over("unreadable", text=f"the superscript `{text}` on a bracket is not understood")
        return node

    def total(self, node: Node) -> Node:
        """∑ with its letters as `text`, those it leaves out as `indices`, and the size it runs to as an argument."""
        lower = [
            arg for script in node.args[1:] if script.kind == "sub" for arg in script.args if arg.kind == "relation"
        ]
        limits = [arg for script in node.args[1:] if script.kind == "sup" for arg in script.args]
        limits += [relation.args[1] for relation in lower if relation.text in "<≤"]
        if any(r.text in ">≥" or (r.text == "=" and r.args[1].text not in ("0", "1")) for r in lower):
            return node.over("unreadable", text="the sum runs over only a part of its range")
        left_out = tuple(LABEL if r.args[1].text == "y" else r.args[1].text for r in lower if r.text == "≠")
        limit = [self.size(first.args[0] if first.kind == "add" else first, node) for first in limits[:1]]
        return replace(node, args=(self.resolve(node.args[0]), *limit), text=summed_letters(node), indices=left_out)

    def relation(self, node: Node) -> Node:
        letters = tuple(
            side.text for side in node.args if side.kind == "symbol" and (not side.args or side.text == LABEL)
        )
        if len(letters) == 2 and all(len(letter) == 1 for letter in letters):
            return replace(node.over("kronecker", text=node.text.strip("=")), indices=letters)
        return node.with_args(*map(self.resolve, node.args))

    def product(self, node: Node) -> Node:
        """From the right, lets each function take its argument and each `d` its variable."""
        pending = list(zip(node.text, node.args))
        done: list[tuple[str, Node]] = []
        while pending:
            sign, written = pending.pop()
            factor = self.resolve(written)
            if done and done[-1][0] == " " and (merged := self.merged(factor, done[-1][1])):
                factor = merged
                done.pop()
            if (
                sign == " "
                and pending
                and pending[-1][0] == "/"
                and pending[-1][1].kind == "number"
                and self.is_count(factor)
            ):
                sign = "/"  # 1/2m
            done.append((sign, factor))
        factors = [factor for _, factor in reversed(done)]
        signs = "".join(sign for sign, _ in reversed(done))
        if signs == " /" and all(factor.kind == "gradient" for factor in factors):
            return node.over("derivative", *(factor.args[0] for factor in factors))
        return replace(node, args=tuple(factors), text=signs) if factors[1:] else factors[0]

    def is_count(self, node: Node) -> bool:
        return node.kind == "name" and node.name.base in "mnN"

    def merged(self, left: Node, right: Node) -> Node | None:
        """What two neighbours make together, if it is not a product."""
        core, inner = _core(left), _core(right)
        mask = inner.bare.kind in ("relation", "kronecker") and inner.kind == "bracket"
        if mask and (left.text == "1" or left.name.base in ("𝟙", "I", "δ")):
            return replace(right, start=left.start)
        if core.kind != "name":
            return None
        if left.name in (Name("d"), Name("δ")) and not left.indices and self.is_variable(left, inner):
            gradient = replace(joined("gradient", [left, inner]), args=(inner,))
            return _around(right, gradient, left.start)
        if left.name == Name("Δ") and not left.indices and inner.kind == "name":
            return _around(
                right,
                replace(inner, name=inner.name._replace(base="Δ" + inner.name.base), start=left.start),
                left.start,
            )
        builtin = core.name.base.lower() in FUNCTIONS
        bracketed = inner.kind == "bracket" and inner.text in "([{"
        if not (builtin or (bracketed and self.is_function(left, inner))):
            return None
        operations = [node for node in _layers(left) if node.kind != "name"]
        primes = "'" * sum(node.kind == "prime" for node in operations)
        call = replace(
            joined("call", [left, inner if bracketed else right], primes),
            args=(core, *(inner.args if bracketed else [right])),
        )
        for operation in reversed(operations):
            if operation.kind != "prime":
                call = call.over(operation.kind, call, *operation.args[1:])
        return _around(right, call, left.start) if bracketed else call

    def is_variable(self, mark: Node, node: Node) -> bool:
        """Whether `d` or `δ` before it is the shorthand for a gradient."""
        if mark.name.base == "δ":
            return node.kind == "name" and node.name.base in self.habits.after_delta
        return node.kind in ("name", "call") or (node.kind == "bracket" and self.habits.differentials)

    def is_function(self, left: Node, bracket: Node) -> bool:
        core, habits = _core(left), self.habits
        base = core.name.base
        if len(bracket.args) > 1 or any(node.kind == "prime" for node in _layers(left)):
            return True
        called = {node.args[0].name for node in bracket.parts if node.kind == "call"}
        if bracket.text != "(" and base not in habits.functions:
            return False
        if any(name.base == base and name not in called for name in bracket.names) or left.kind == "transpose":
            return False
        simple = bracket.args[0].kind == "name"
        if base in habits.functions and (simple or base not in habits.defined or base in ACTIVATION_LETTERS):
            return True
        if base in FUNCTION_LETTERS or base[2:] or is_loss(core.name):
            return simple or base not in habits.defined
        return False


def _name(at: Node, base: str) -> Node:
    return replace(at.over("name"), name=Name(base))


def _renamed(node: Node, step: Step) -> Node:
    return replace(node, name=node.name._replace(step=step))


def _labelled(node: Node, label: str) -> Node:
    return replace(node, name=node.name._replace(label=node.name.label + label.replace("`", "")))


def _layers(node: Node) -> list[Node]:
    """The node, and what is under each of its scripts."""
    return [node, *_layers(node.args[0])] if node.kind in ("power", "transpose", "prime", "entry") else [node]


def _core(node: Node) -> Node:
    return _layers(node)[-1]


def _around(node: Node, core: Node, start: int) -> Node:
    """The node's scripts on another core."""
    if _core(node) is node:
        return core
    return replace(node, args=(_around(node.args[0], core, start), *node.args[1:]), start=start)


def _without_dots(node: Node) -> Node:
    """`x_1 + … + x_n` as a sum."""
    at = next((n for n, term in enumerate(node.args) if term.kind == "dots"), 0)
    if not at:
        return node

    def pattern(term: Node) -> Node:
        first = node.args[at - 1]
        varying = {index for name in first.parts for index in name.indices if index.isdigit()}

        def general(part: Node) -> Node:
            return replace(part, indices=tuple("…" if index.isdigit() else index for index in part.indices))

        return term.rewritten(general) if varying else term

    body = pattern(node.args[at - 1])
    if body == node.args[at - 1]:
        return node
    kept = [n for n, term in enumerate(node.args) if n not in (at, at + 1) and pattern(term) != body]
    total = node.over("sum", body, text="…")
    return replace(
        node, args=(total, *(node.args[n] for n in kept)), text=node.text[at - 1] + "".join(node.text[n] for n in kept)
    )


def _with_sums_widened(node: Node, free: set[str]) -> Node:
    """`∑_i a_i + b_i`: a sum takes in the later terms that use its letter."""

    def rule(part: Node) -> Node:
        if part.kind != "add":
            return part
        for n, term in enumerate(part.args[:-1]):
            total = term.args[-1] if term.kind == "product" else term
            while total.kind == "sum" and not (set(total.text) - free) & free_letters(part.args[n + 1]):
                total = total.args[0]
            if total.kind == "sum":
                wider = total.with_args(
                    joined("add", [total.args[0], part.args[n + 1]], "+" + part.text[n + 1]), *total.args[1:]
                )
                term = term.rewritten(partial(_swapped, total, wider))
                args = (*part.args[:n], term, *part.args[n + 2 :])
                return rule(replace(part, args=args, text=part.text[: n + 1] + part.text[n + 2 :]))
        return part

    return node.rewritten(rule) if node.has("sum") else node


def _swapped(old: Node, new: Node, node: Node) -> Node:
    return new if node == old else node


def free_letters(node: Node) -> set[str]:
    letters = {*node.indices, node.example, *(letter for arg in node.args for letter in free_letters(arg))} - {""}
    return letters - set(node.text) if node.kind in ("sum", "prod") else letters
