"""The slips that people make, each undone by a small edit of the author's own text."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from .sources import Passage
from .syntax import Node


class Repair(NamedTuple):
    kind: str  # transpose, order, sign, factor, index, layer, name or power
    slip: str
    start: int
    end: int
    text: str

    def applied(self, place: Passage) -> str:
        text = place.page.visible
        return text[min(place.start, self.start) : self.start] + self.text + text[self.end : max(place.end, self.end)]


def balanced(text: str, start: int, end: int) -> tuple[int, int]:
    """The stretch, widened over the braces next to it that pair with those inside."""
    depth = lowest = 0
    for brace in re.findall(r"(?<!\\)[{}]", text[start:end]):
        depth += 1 if brace == "{" else -1
        lowest = min(lowest, depth)
    for _ in range(-lowest):
        if opener := re.search(r"(?:\\[a-zA-Z]+\s*)?\{\s*\Z", text[max(0, start - 30) : start]):
            start -= len(opener[0])
    for _ in range(depth - lowest):
        if closer := re.match(r"\s*\}", text[end : end + 30]):
            end += len(closer[0])
    return start, end


class Repairs:
    def __init__(self, side: Node, place: Passage) -> None:
        self.side, self.page = side, place.page.visible
        self.mark = r"^\top" if r"\top" in self.page else "^T"
        self.nodes = [node for node in side.walk() if node.end > node.start]
        inside = {id(part) for node in self.nodes if node.kind in ("derivative", "gradient") for a in node.args for part in a.walk()}
        self.nodes = [node for node in self.nodes if id(node) not in inside]

    def text(self, node: Node) -> str:
        return self.page[slice(*balanced(self.page, node.start, node.end))]

    def quoted(self, node: Node) -> str:
        return f"`{' '.join(self.text(node).split())}`"

    def replacing(self, kind: str, slip: str, node: Node, text: str) -> Repair:
        return Repair(kind, slip, *balanced(self.page, node.start, node.end), text)

    def grouped(self, node: Node) -> str:
        return f"({self.text(node)})" if node.kind == "add" else self.text(node)

    def turned(self, node: Node) -> str:
        """The node's text with a transpose more, or one less."""
        text = self.text(node)
        if node.kind == "transpose":
            return re.sub(r"\^\s*(?:T|\\top|\{\s*(?:T|\\top|\\(?:mathsf|mathrm|text)\{T\})\s*\})(?=\W*\Z)|\s*(?:T|\\top)(?=\}\Z)", "", text)
        return text + self.mark if node.kind == "bracket" or (node.kind == "name" and "^" not in text) else f"({text}){self.mark}"

    def of_shape(self) -> Iterator[Repair]:
        products = [node for node in self.nodes if node.kind == "product"]
        for product in products:
            for factor in reversed([factor for factor in product.args if _may_be_array(factor)]):
                lacks = "should not be transposed" if factor.kind == "transpose" else "is missing its transpose"
                yield self.replacing("transpose", f"{self.quoted(factor)} {lacks}", factor, self.turned(factor))
        for product in products:
            for a, b in pairwise(product.args):
                if _may_be_array(a) and _may_be_array(b):
                    (start, middle), (later, end) = (balanced(self.page, node.start, node.end) for node in (a, b))
                    slip = f"{self.quoted(a)} and {self.quoted(b)} stand in the wrong order"
                    sign = f" {self.page[middle:later].strip()} ".replace("  ", " ")
                    for second in (self.text(a), self.turned(a)):
                        for first in (self.text(b), self.turned(b)):
                            yield Repair("order", slip, start, end, first + sign + second)

    def of_sign(self) -> Iterator[Repair]:
        side = self.side
        if not (side.kind == "add" and len(side.args) == 1):
            yield self.replacing("sign", "the sign is wrong", side, "-" + self.grouped(side))
        for node in self.nodes:
            for n, (sign, term) in enumerate(zip(node.text, node.args) if node.kind == "add" else ()):
                start = node.args[n - 1].end if n else node.start
                slip = f"{self.quoted(term)} has the wrong sign"
                if written := re.search(r"[-+−]", self.page[start : term.start]):
                    flipped = "-" if sign == "+" else "+" * bool(n)
                    yield Repair("sign", slip, start + written.start(), start + written.end(), flipped)
                elif not n:
                    yield self.replacing("sign", slip, term, "-" + self.text(term))

    def of_factor(self, counts: list[str]) -> Iterator[Repair]:
        for factor in ("2", r"\frac{1}{2}", *(rf"\frac{{1}}{{{count}}}" for count in counts)):
            yield self.replacing("factor", f"a factor `{factor}` is missing", self.side, f"{factor} {self.grouped(self.side)}")
        for node in self.nodes:
            if node.kind == "power" and node.args[1].text == "2" and self.text(node) != self.text(node.args[0]):
                yield self.replacing("power", f"{self.quoted(node.args[0])} should not be squared", node, self.text(node.args[0]))
            elif node.kind == "bracket" and node is not self.side:
                yield self.replacing("power", f"{self.quoted(node)} should be squared", node, self.text(node) + "^2")

    def of_name(self, others: list[Node]) -> Iterator[Repair]:
        """An index, a layer, a prime or a letter that is not the one meant."""
        for node in self.nodes:
            text = self.text(node)
            if node.kind == "name" and node.indices:
                bare = re.sub(r"_\s*(?:\w|\{[^{}]*\})", "", text)
                yield self.replacing("index", f"{self.quoted(node)} has an index too many", node, bare)
                for letter in sorted({index for other in others for index in other.indices} - set(node.indices)):
                    for index in node.indices:
                        changed = re.sub(rf"(_\s*(?:\{{[^{{}}]*?)?){re.escape(index)}", rf"\g<1>{letter}", text, count=1)
                        yield self.replacing("index", f"{self.quoted(node)} has the wrong index", node, changed)
            step = (node.args[0] if node.kind == "gradient" else node).name.step
            if step and step.letter.isalpha() and len(step.letter) == 1:
                for shift in (1, -1):
                    layer = rf"([\^_])\s*(?:{step.letter}|\{{([\[(]?)\s*{step.letter}\s*(?:[-+]\s*\d)?)"
                    moved = str(step._replace(offset=step.offset + shift))
                    changed = re.sub(layer, lambda m, to=moved: f"{m[1]}{{{m[2] or ''}{to}" + "}" * (m[2] is None), text, count=1)
                    yield self.replacing("layer", f"{self.quoted(node)} belongs to the wrong layer", node, changed)
            if node.kind == "call" and not node.text and len(node.args) == 2 and "(" in text:
                yield self.replacing("name", f"{self.quoted(node)} is missing its prime", node, re.sub(r"(\\left\s*)?\(", r"'\g<0>", text, count=1))


def _may_be_array(node: Node) -> bool:
    return bool(node.names) and not (node.kind == "fraction" and not node.args[0].names) and not node.indices
