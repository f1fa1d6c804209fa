"""Names become symbols: `gamma` γ, `xhat` x̂, `dW1` dW₁, `a_prev` a with a subscript.

A user may set a name's LaTeX. It may come from a file that the reader does not trust, so it is never passed on:
a small mathematical subset is parsed into boxes, and anything else leaves the name as it would have been.
"""

import re
import unicodedata
from collections.abc import Collection, Mapping

from .boxes import EMPTY, SPACE, Binding, Box, derivative, digits, fence, fraction, letter, mark, row, subscript, word

_GREEK = (
    "alpha α beta β gamma γ delta δ epsilon ϵ varepsilon ε zeta ζ eta η theta θ vartheta ϑ iota ι kappa κ lambda λ "
    "mu μ nu ν xi ξ pi π rho ρ varrho ϱ sigma σ varsigma ς tau τ upsilon υ phi ϕ varphi φ chi χ psi ψ omega ω "
    "Gamma Γ Delta Δ Theta Θ Lambda Λ Xi Ξ Pi Π Sigma Σ Upsilon Υ Phi Φ Psi Ψ Omega Ω ell ℓ"
)
_SIGNS = (
    "partial ∂ nabla ∇ top ⊤ odot ⊙ otimes ⊗ cdot ⋅ times × infty ∞ sum ∑ ast ∗ star ⋆ dagger † circ ∘ in ∈ "
    "geq ≥ leq ≤ neq ≠ to → ldots … lfloor ⌊ rfloor ⌋ langle ⟨ rangle ⟩ Vert ‖ approx ≈"
)
LETTERS, SIGNS = (dict(zip(table.split()[::2], table.split()[1::2])) for table in (_GREEK, _SIGNS))
ACCENTS = {"hat": "\u0302", "bar": "\u0304", "tilde": "\u0303", "dot": "\u0307", "ddot": "\u0308", "vec": "\u20d7"}
FONTS = {
    "mathbf": "BOLD",
    "boldsymbol": "BOLD ITALIC",
    "mathcal": "SCRIPT",
    "mathbb": "DOUBLE-STRUCK",
    "mathsf": "SANS-SERIF",
}
_SYNONYMS = {"widehat": "hat", "overline": "bar", "widetilde": "tilde", "bm": "boldsymbol", "intercal": "top"}
_UPRIGHT = ("mathrm", "text", "textrm", "operatorname", "mathit")
_SHORT = {"eps": "ε", "epsilon": "ε", "lam": "λ", "lmbda": "λ", "Lam": "Λ"}
LONGEST_NAME, LONGEST_LATEX = 24, 120


class Symbols:
    """The symbol of each name. No two names share one: the later of `W1` and `W_1` is spelt out."""

    def __init__(self, latex: Mapping[str, str] | None = None, names: Collection[str] = ()) -> None:
        self.names = names
        self.boxes = {name: box for name, text in (latex or {}).items() if (box := parsed(text))}
        self.taken = set(self.boxes.values())
        self.layers = {
            part for box in self.taken if box.kind == "script" for part in _within(box.parts[2])
        }  # as in W^{[l]}
        for name in names:
            self[name]
        self.stems = {box.parts[0] if box.kind == "script" else box for box in self.taken}  # W, for W₁

    def __getitem__(self, name: str) -> Box:
        if name not in self.boxes:
            box = self._guess(name) if len(name) <= LONGEST_NAME else word(f"{name[:12]}…{name[-8:]}")
            if box in self.taken:
                box = word(name) if len(name) <= LONGEST_NAME else box
            self[name] = subscript(box, digits(len(self.boxes))) if box in self.taken else box
        return self.boxes[name]

    def __setitem__(self, name: str, box: Box) -> None:
        self.boxes[name] = box
        self.taken.add(box)

    def _guess(self, name: str) -> Box:
        rest = name[1:].lstrip("_")
        if name[:1] == "d" and rest[:1].isalpha() and name not in LETTERS:
            if rest in self.names and rest[0] != "d" and (value := self[rest]).binding == Binding.ATOM:
                return _differential(value)
            if name[1] != "_" and _core(value := _spelt(rest)).kind == "letter":
                return _differential(value)
        return _spelt(name)


def _within(box: Box) -> list[Box]:
    return [box, *[inner for part in box.parts for inner in _within(part)]]


def _core(box: Box) -> Box:
    return _core(box.parts[0]) if box.parts else box


def _differential(box: Box) -> Box:
    """dW₁ is the gradient in W₁, with an upright d that cannot be taken for a factor."""
    if box.kind == "script":
        return box._replace(parts=(_differential(box.parts[0]), *box.parts[1:]))
    return row(word("d"), box) if _core(box).kind == "letter" else row(word("d"), SPACE, box)


def _atom(text: str) -> Box:
    text = _SHORT.get(text) or LETTERS.get(text, text)
    if text.isascii() and text.isdigit():
        return digits(text)
    return letter(text) if len(text) == 1 and (text.isascii() or text in LETTERS.values()) else word(text)


def _spelt(name: str) -> Box:
    if not re.fullmatch(r"[^\W\d_]\w*", name):
        return word(name)
    head, *tails = filter(None, name.split("_"))
    match = re.fullmatch(r"(.+?)(hat|bar|tilde)?(\d*)", head)
    assert match
    stem, accent, count = match.groups()
    box = _atom(stem)
    if box.kind == "word" and re.fullmatch(r"[A-Zabwz][a-z]|W[a-z]{2}", stem):  # a gate's weights: Wf, bf, Wxh
        box, tails = letter(stem[0]), [stem[1:], *tails]
    for found in filter(None, [accent, *[tail for tail in tails if tail in ("hat", "bar", "tilde")]]):
        box = Box("accent", found, (box,))
    for tail in filter(None, [count, *[tail for tail in tails if tail not in ("hat", "bar", "tilde")]]):
        box = subscript(box, _atom(tail))
    return box


def styled(text: str, font: str) -> str:
    """The letters in one of Unicode's mathematical alphabets, where it has them."""

    def lookup(character: str) -> str:
        name = re.sub(r"LATIN |GREEK |LETTER ", "", unicodedata.name(character, ""))
        for prefix in ("MATHEMATICAL ", ""):  # ℒ and ℝ are older than the rest
            try:
                return unicodedata.lookup(f"{prefix}{FONTS[font]} {name}")
            except KeyError:
                pass
        return character

    return "".join(map(lookup, text))


def parsed(latex: str) -> Box | None:
    """The boxes of a symbol's LaTeX; None if it is too long or leaves the subset."""
    tokens = re.findall(r"\\[a-zA-Z]+|\\.|\S", latex, re.DOTALL)[::-1]
    try:
        box = _sequence(tokens, None) if len(latex) <= LONGEST_LATEX else EMPTY
    except (ValueError, IndexError):
        return None
    if box.kind == "row" and any(part.text in ("+", "−", "/") for part in box.parts):
        box = fence(box)
    return None if box == EMPTY else box


def _sequence(tokens: list[str], end: str | None) -> Box:
    parts: list[Box] = []
    while tokens[-1] != end if end else tokens:
        if tokens[-1] in ("^", "_", "'"):
            sign, base = tokens.pop(), parts.pop()
            core, below, above = base.parts if base.kind == "script" else (base, EMPTY, EMPTY)
            script = mark("′") if sign == "'" else _item(tokens)
            if sign == "_":
                below = script if below == EMPTY else row(below, script)
            else:
                above = script if above == EMPTY else row(above, script)
            parts.append(Box("script", "", (core, below, above)))
        elif tokens[-1] in ("\\left", "\\right"):
            tokens.pop()
        else:
            parts.append(_item(tokens))
    if end:
        tokens.pop()
    if len(parts) > 1 and parts[-1].kind == "script":  # the scripts of `dW^{[l]}` belong to the whole name
        return parts[-1]._replace(parts=(row(*parts[:-1], parts[-1].parts[0]), *parts[-1].parts[1:]))
    return row(*parts)


def _item(tokens: list[str]) -> Box:
    token = tokens.pop()
    name = _SYNONYMS.get(token[1:], token[1:]) if token[0] == "\\" else None
    if token == "{":
        return _sequence(tokens, "}")
    if token in ("(", "["):
        closing = ")" if token == "(" else "]"
        return fence(_sequence(tokens, closing), token + closing)
    if name in ACCENTS or name in FONTS:
        return Box("accent" if name in ACCENTS else "font", name, (_item(tokens),))
    if name in _UPRIGHT:
        body = _item(tokens)
        if any(part.parts for part in body.parts) or body.kind not in ("row", "letter", "number", "word"):
            return body
        return word(body.text + "".join(part.text for part in body.parts))
    if name == "frac":
        top, bottom = _item(tokens), _item(tokens)
        if all(side.kind == "row" and side.parts[:1] == (mark("∂"),) and side.parts[1:] for side in (top, bottom)):
            return derivative(row(*top.parts[1:]), row(*bottom.parts[1:]))
        return fraction(top, bottom)
    if name in LETTERS or token.isalnum():
        return letter(LETTERS[name]) if name else _atom(token)
    if name in (",", " ", ";", "!"):
        return SPACE
    sign = SIGNS.get(name) if name else {"-": "−", "*": "∗"}.get(token, token if token in "+,./:|=" else None)
    if not (sign := "′" if name == "prime" else sign):
        raise ValueError(token)
    return mark(sign)
