"""The typeset tree. Layout builds it once; the LaTeX, MathML and plain-text printers only spell it.

| kind        | text                         | parts                                       |
|-------------|------------------------------|---------------------------------------------|
| `letter`    | one italic letter            |                                             |
| `word`      | an upright name              |                                             |
| `number`    | digits                       |                                             |
| `operator`  | a sign with space around it  |                                             |
| `mark`      | a sign with none             |                                             |
| `space`     |                              |                                             |
| `verbatim`  | an author's own LaTeX        |                                             |
| `row`       |                              | side by side                                |
| `product`   |                              | factors, side by side                       |
| `script`    |                              | base, subscript, superscript (or `EMPTY`)   |
| `entry`     |                              | base, then its positions                    |
| `fraction`  | `∂` for a gradient           | numerator, denominator                      |
| `root`      |                              | the radicand                                |
| `fence`     | the two brackets             | what they hold                              |
| `bracket`   | one bracket of a cut `fence` | what the pair holds, which sets its size    |
| `accent`    | `hat`, `bar`...              | the base                                    |
| `font`      | `bold`, `script`...          | the base                                    |
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import IntEnum
from fractions import Fraction
from typing import NamedTuple


class Binding(IntEnum):
    """How tightly a box holds together, which decides where brackets are needed."""

    RELATION = 0
    SUM = 1
    OPEN = 2  # ends in a Σ, which would swallow whatever came next
    ENTRYWISE = 3
    PRODUCT = 4
    CALL = 5
    ATOM = 6


class Box(NamedTuple):
    kind: str
    text: str = ""
    parts: tuple[Box, ...] = ()
    binding: Binding = Binding.ATOM


def letter(text: str) -> Box:
    return Box("letter", text)


def word(text: str) -> Box:
    return Box("word", text)


def digits(value: int | str) -> Box:
    return Box("number", str(value))


def operator(text: str) -> Box:
    return Box("operator", text)


def mark(text: str) -> Box:
    return Box("mark", text)


EMPTY, SPACE = Box("row"), Box("space")
PLUS, MINUS, EQUALS, NEGATIVE = operator("+"), operator("−"), operator("="), mark("−")
COMMA, TRANSPOSE, PARTIAL = operator(","), mark("⊤"), mark("∂")


def row(*parts: Box, binding: Binding = Binding.ATOM) -> Box:
    if len(parts) == 1:
        return parts[0]
    return Box("row", "", tuple(p for part in parts for p in (part.parts if part.kind == "row" else [part])), binding)


def joined(parts: Iterable[Box], sign: Box = COMMA, binding: Binding = Binding.RELATION) -> Box:
    return row(*[piece for part in parts for piece in (sign, part)][1:], binding=binding)


def fence(body: Box, brackets: str = "()") -> Box:
    return Box("fence", brackets, (body,))


def held(box: Box, binding: Binding) -> Box:
    """The box, bracketed unless it binds at least that tightly."""
    return box if box.binding >= binding else fence(box)


def call(function: Box, *arguments: Box) -> Box:
    return row(function, fence(joined(arguments)), binding=Binding.CALL)


def subscript(base: Box, below: Box) -> Box:
    if base.kind != "script":
        return Box("script", "", (held(base, Binding.ATOM), below, EMPTY))
    core, earlier, above = base.parts
    return base._replace(parts=(core, below if earlier == EMPTY else row(earlier, mark(","), below), above))


def superscript(base: Box, above: Box) -> Box:
    """A transpose may follow a layer's number, as in W^{[l]⊤}, or an inverse; all else is bracketed."""
    if base.kind == "script" and base.binding == Binding.ATOM:
        core, below, earlier = base.parts
        if earlier == EMPTY or (earlier.kind == "fence" and above == TRANSPOSE):
            return Box("script", "", (core, below, above if earlier == EMPTY else row(earlier, above)), Binding.CALL)
    if base.kind == "script" and (base.parts[2], above) == (negated(digits(1)), TRANSPOSE):
        return base._replace(parts=(*base.parts[:2], negated(TRANSPOSE)))
    crowded = base.kind in ("script", "entry") and base.parts[0].kind == "script" and base.parts[0].parts[2] != EMPTY
    if crowded or base.kind == "script" or (base.kind == "verbatim" and set(base.text) & set("^'")):
        base = fence(base)
    is_call = base.kind == "row" and base.binding == Binding.CALL
    return Box("script", "", (base if is_call else held(base, Binding.ATOM), EMPTY, above), Binding.CALL)


def primed(base: Box, order: int) -> Box:
    """`g′`, which is a name in its own right."""
    return row(base, mark("′" * order)) if order else base


def entry(base: Box, positions: Sequence[Box]) -> Box:
    """One entry of an array. That of a gradient is a derivative in one entry."""
    if not positions:
        return base
    if base.kind == "fraction" and base.text:
        return derivative(base.parts[0].parts[1], entry(base.parts[1].parts[1], positions))
    return Box("entry", "", (held(base, Binding.ATOM), *positions))


def fraction(numerator: Box, denominator: Box) -> Box:
    return Box("fraction", "", (numerator, denominator), Binding.CALL)


def derivative(value: Box, wrt: Box, order: int = 1) -> Box:
    value, wrt = (fence(box) if box.kind == "fraction" else held(box, Binding.CALL) for box in (value, wrt))
    sign = PARTIAL
    if order > 1:
        sign, wrt = superscript(PARTIAL, digits(order)), superscript(wrt, digits(order))
    return Box("fraction", "∂", (Box("row", "", (sign, value)), Box("row", "", (PARTIAL, wrt))), Binding.CALL)


def rational(value: Fraction, *, slashed: bool = False) -> Box:
    """An exact number: a long decimal as it is, else a fraction, `slashed` for an exponent."""
    if value < 0:
        return negated(rational(-value, slashed=slashed))
    top, bottom = digits(value.numerator), digits(value.denominator)
    places = next((n for n in range(40) if 10**n % value.denominator == 0), 0)
    if places > 2 and value.denominator % 25 == 0:
        whole, rest = divmod(int(value * 10**places), 10**places)
        return digits(f"{whole}.{rest:0{places}}")
    if value.denominator == 1:
        return top
    return row(top, mark("/"), bottom, binding=Binding.PRODUCT) if slashed else fraction(top, bottom)


def unsigned(box: Box) -> Box | None:
    """x, if the box is −x."""
    return box.parts[1] if box.kind == "row" and box.text == "−" else None


def negated(box: Box) -> Box:
    return Box("row", "−", (NEGATIVE, held(box, Binding.OPEN)), Binding.SUM)


def total(terms: Sequence[Box]) -> Box:
    """a + b − c, from a, b and −c."""
    parts = [terms[0] if len(terms) == 1 else held(terms[0], Binding.SUM)]
    for term in terms[1:]:
        if positive := unsigned(term):
            parts += [MINUS, positive]
        else:
            parts += [PLUS, held(term, Binding.OPEN if term.parts[:1] == (NEGATIVE,) else Binding.SUM)]
    return row(*parts, binding=Binding.SUM)


def product(factors: Sequence[Box], sign: Box | None = None) -> Box:
    """Factors side by side, or with `sign` between them. A leading minus stands in front of them all."""
    if len(factors) == 1:
        return factors[0]
    if positive := unsigned(factors[0]):
        return negated(product([positive, *factors[1:]], sign))
    if sign:
        return joined([held(factor, Binding.ENTRYWISE) for factor in factors], sign, Binding.ENTRYWISE)
    is_open = factors[-1].binding == Binding.OPEN
    factors = [
        *[held(f, Binding.PRODUCT) for f in factors[:-1]],
        held(factors[-1], Binding.OPEN if is_open else Binding.PRODUCT),
    ]
    parts: list[Box] = []
    for factor in factors:
        if parts and _starts_with_digit(factor):
            parts.append(operator("⋅"))
        parts += factor.parts if factor.kind == "product" else [factor]
    return Box("product", "", tuple(parts), Binding.OPEN if is_open else Binding.PRODUCT)


def _starts_with_digit(box: Box) -> bool:
    while box.kind in ("row", "product", "script", "fraction") and box.parts:
        box = box.parts[0]
    return box.kind == "number"


def summation(sign: Box, letters: Sequence[Box], body: Box) -> Box:
    factors = body.parts if body.kind == "product" else (held(body, Binding.OPEN),)
    return Box("product", "", (subscript(sign, joined(letters, mark(","))), *factors), Binding.OPEN)


def merged(box: Box) -> Box:
    """An entry as a script: its positions join the base's own subscript, and share a place with a power."""
    if box.kind == "entry":
        base, *positions = box.parts
        if all(position.kind == "letter" or position.parts[1:] == (mark("′"),) for position in positions):
            return subscript(base, row(*positions))
        has_slice = any(mark(":") in position.parts for position in positions)
        return subscript(base, joined(positions, row(mark(","), SPACE) if has_slice else mark(",")))
    if box.kind == "script" and box.parts[0].kind == "entry" and box.parts[1] == EMPTY:
        return box._replace(parts=(*merged(box.parts[0]).parts[:2], box.parts[2]))
    return box


def is_tall(box: Box) -> bool:
    """Holds a displayed fraction or a Σ, so that brackets around it have to grow."""
    if box.kind in ("script", "entry"):
        return is_tall(box.parts[0])
    return box.kind == "fraction" or box.text == "∑" or any(map(is_tall, box.parts))


def needs_gap(left: Box, right: Box) -> bool:
    """Whether two factors would run together without a thin space, as `dz a` would."""

    def spelt(box: Box) -> bool:
        return spelt(box.parts[0]) if box.kind in ("script", "entry") else box.kind in ("word", "row", "verbatim")

    return "operator" not in (left.kind, right.kind) and (spelt(left) or spelt(right) or left.kind == "fraction")
