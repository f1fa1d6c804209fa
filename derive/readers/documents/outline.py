"""Sorts statements into definitions, claims and updates, and finds the definitions that a place can mean."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import permutations
from typing import NamedTuple

from ...terms import Term
from .habits import Habits
from .names import Dialect, Resolver, free_letters, widened_sums
from .sources import Passage, Source
from .statements import Chain, StatedShape
from .syntax import BAR, Name, Node, Step
from .vocabulary import FUNCTIONS, PROSE, SCALARS, WEIGHTS, is_error, is_loss

MOST_CANDIDATES, _MOST_NEARBY = 6, 80
_BACKWARDS = 1000  # the order of a definition that is read from right to left
_AROUND = 8000  # characters


class Definition(NamedTuple):
    head: Node  # a name, with its indices
    parameters: tuple[Node, ...]
    body: Node
    place: Passage | None  # None for what is only customary
    chain: Chain | None = None
    order: int = 0  # within its chain; -1 for a directive, which outranks every formula
    moved: bool = False  # to another layer than it was written for

    @property
    def is_readable(self) -> bool:
        return self.body.is_readable

    @property
    def spans_steps(self) -> bool:
        return any(name.step and name.step != self.head.name.step for name in self.body.names)

    def covers(self, step: Step | None) -> bool:
        """`y = z^n` is about one layer, and `a^l = g(z^l)` about all."""
        own = self.head.name.step
        general = own and any(name.step and name.step.letter == own.letter for name in self.body.names)
        return own == step or bool((general or self.parameters) and _covers(own, step))

    def at(self, step: Step | None) -> "Definition":
        """A definition of every layer, said of one."""
        own = self.head.name.step
        if not own or not step or own == step:
            return self
        to = Step(step.letter, step.offset - own.offset)
        head, body, *parameters = (node.shifted(own.letter, to) for node in (self.head, self.body, *self.parameters))
        return self._replace(head=head, body=body, parameters=tuple(parameters), moved=True)


@dataclass(eq=False)
class Shaped:
    subject: Node
    dims: list[Node]
    statement: StatedShape


def is_pure_gradient(node: Node) -> bool:
    """`∂L/∂z` or `dz`, perhaps negated."""
    node = node.bare
    if node.kind == "add" and len(node.args) == 1:
        node = node.args[0]
    return node.kind == "gradient" or (node.kind == "derivative" and bool(node.args) and node.args[0].kind in ("name", "call"))


def variable_of(node: Node) -> Node | None:
    """What a derivative is taken with respect to."""
    explicit = (node.kind == "derivative" and node.args[1:]) or node.kind == "gradient"
    return node.args[-1].bare if explicit else None


class Outline:
    def __init__(self, source: Source, chains: list[Chain], shapes: list[StatedShape], habits: Habits, dialect: Dialect, customary: bool):
        self.source, self.habits, self.resolver = source, habits, Resolver(habits, dialect)
        self.sides = {chain: self.resolved(chain.sides) for chain in chains}
        self.definitions: dict[tuple[str, str], list[Definition]] = defaultdict(list)
        self.heads: list[Definition] = []
        self.shapes = [self.shaped(statement) for statement in shapes]
        self.barred = len({s[0].name.base for s in self.sides.values() if s[0].name.base.endswith(BAR)}) > 2
        self.forward_names = {
            name for sides in self.sides.values() if sides[0].kind in ("name", "call") and not is_error(sides[0].name)
            and not any(side.differentiates for side in sides) for side in sides for name in side.names
        }  # fmt: skip
        self.batched = {node.name.base for s in self.sides.values() for side in s for node in side.walk() if node.example}
        for chain in chains:
            for definition in self.defined_by(chain):
                self.add(definition._replace(place=None) if customary else definition)
        self.corrections: dict[Node, Node] = {}  # of definitions in which a slip has been found
        self.declarations: dict[str, Term] = {}
        nodes = [node for sides in self.sides.values() for side in sides for node in side.walk()]
        self.transposed = {node.args[0].name for node in nodes if node.kind == "transpose"}
        self.arrays = self.transposed | {node.name for node in nodes if node.bold or node.indices}
        self.arrays |= {shaped.subject.name for shaped in self.shapes if any(dim.name != Name("1") for dim in shaped.dims)}
        self._mentions: dict[str, list[int]] = {}
        self.nearby, self.in_rows, self.stated = cache(self._nearby), cache(self._in_rows), cache(self._stated)
        self._ranked: dict[tuple[Name, int], list[Definition]] = {}

    def resolved(self, written: list[Node]) -> list[Node]:
        sides = [self.resolver.resolve(side) for side in written]
        return [widened_sums(side, free_letters(sides[0]) if n else set()) for n, side in enumerate(sides)]

    def shaped(self, statement: StatedShape) -> Shaped:
        subject = self.resolver.resolve(statement.subject)
        return Shaped(subject, [self.resolver.size(dim, subject) for dim in statement.dims], statement)

    def add(self, definition: Definition) -> None:
        self.definitions[definition.head.name[:2]].append(definition)
        self.heads.append(definition)

    def text(self, definition: Definition) -> str:
        assert definition.chain
        places = definition.chain.places
        return places[0].part(places[0].start, places[-1].end).text

    def mentions(self, topic: str, position: int, within: int = _AROUND) -> bool:
        """Whether the prose around a position speaks of the topic."""
        if topic not in self._mentions:
            self._mentions[topic] = [match.start() for match in re.finditer(PROSE[topic], self.source.prose, re.I)]
        return bisect(self._mentions[topic], position - within) < bisect(self._mentions[topic], position + within)

    def together(self, place: Passage, likeliest: Passage, position: int) -> bool:
        """Whether a definition is as near as the likeliest one."""
        return self.source.section(place.position) in map(self.source.section, (likeliest.position, position))

    def _in_rows(self, position: int) -> bool:
        """Whether the nearest product with a weight reads `xW` and not `Wx`."""
        return min(self.weight_sides, key=lambda side: self.distance(side[0], position), default=(None, False))[1]

    @cached_property
    def weight_sides(self) -> list[tuple[Passage | None, bool]]:
        forward = [d for d in self.heads if not (d.body.differentiates or self.names_gradient(d.head) or is_loss(d.head.name))]
        products = [(d.place, n.args) for d in forward for n in d.body.walk() if n.kind == "product" and len(n.args) == 2]
        cores = [(place, [factor.args[0] if factor.kind == "transpose" else factor for factor in pair]) for place, pair in products]
        sides = [
            (place, *(core.name.base in WEIGHTS for core in pair))
            for place, pair in cores
            if all(core.kind == "name" and not core.indices and core.name.base not in SCALARS for core in pair)
        ]
        return [(place, right) for place, left, right in sides if left != right]

    def gradient_variable(self, name: Name) -> Name | None:
        """The value whose gradient a name such as `G_V` or `x̄` customarily is."""
        if name.base in ("G", "g", "grad", "δ", "Δ") and name.label and name.label in self.habits.values:
            return Name(name.label, "", name.step)
        return name._replace(base=name.base[:-1]) if self.barred and name.base.endswith(BAR) else None

    def names_gradient(self, node: Node) -> bool:
        return node.kind == "name" and (is_error(node.name) or bool(self.gradient_variable(node.name)))

    def is_update(self, chain: Chain) -> bool:
        head, *rest = self.sides[chain]
        return head.kind in ("name", "gradient", "derivative") and any(
            node == head and (head.kind == "name" or side.bare != head) for side in rest[:1] for node in side.walk()
        )

    def defined_by(self, chain: Chain) -> Iterator[Definition]:
        sides = self.sides[chain]
        if self.is_update(chain) or any(hint.args[1].kind == "number" for hint in chain.hints):
            return
        for n, side in enumerate(sides):
            if side.kind == "name" and side.name.base in self.habits.indices and sides[-1].has("dots"):
                return  # the range of an index
            if not (signature := _signature(side)) or (n and side.kind == "call" and not _is_simple(side)):
                continue
            others = sides[n + 1 :]
            if side.kind == "name" and n:
                earlier = [other for other in sides[:n] if self.defines_backwards(side, other, sides)]
                yield from (Definition(*signature, body, chain.places[n], chain, _BACKWARDS) for body in earlier if body.names)
            for order, body in enumerate(others):
                restated = side.kind == body.kind == "call" and body.args[0] == side.args[0]
                bound = all(p.kind == "name" or p in body.walk() for p in signature[1]) or is_loss(signature[0].name)
                if (body.names or body.kind == "unreadable") and bound and not restated:
                    yield Definition(*signature, body, chain.places[n], chain, order + n)
        for a, b in permutations([side for side in sides if side.kind == "call"][:4], 2):  # σ(wx + b) = σ(z)
            for name, body in zip(a.args[1:], b.args[1:]) if a.args[0] == b.args[0] else ():
                if name.kind == "name" and body.kind != "name":
                    yield Definition(name, (), body, chain.places[sides.index(a)], chain)
        for side in sides[:1] if sides[0].kind == "name" and sides[0].name.label == "²" else []:
            root = replace(side, name=side.name._replace(label=""))
            yield Definition(root, (), side.over("sqrt", side), chain.places[0], chain, _BACKWARDS)

    def defines_backwards(self, name: Node, other: Node, sides: list[Node]) -> bool:
        """Whether `other = name` introduces the name."""
        if not sides[0].differentiates:
            return not self.names_gradient(sides[0]) or other is sides[0]
        variable = variable_of(other.args[0] if other.kind == "add" else other)
        is_bias = bool(variable and variable.name.base.lower() in ("b", "β", "bias"))
        return is_pure_gradient(other) and not is_bias and (self.names_gradient(name) or name.name not in self.forward_names) and (
            other.kind != "derivative" or any(map(is_loss, other.args[0].names))
        )

    def claimed(self, chain: Chain) -> list[int]:
        """The sides that a chain asserts to be equal, once those that it only introduces are left out."""
        sides = self.sides[chain]
        if not any(side.differentiates or (n == 0 and self.names_gradient(side)) for n, side in enumerate(sides)):
            return []
        if sides[0].kind in ("product", "add") and not any(side.has("derivative", "call") for side in sides):
            return []  # the bookkeeping of an optimiser
        kept = list(range(len(sides)))
        if self.is_update(chain) or chain.assigns:
            return kept[1:] if kept[2:] else []
        long_forms = [side for side in sides if side.kind != "gradient" and is_pure_gradient(side)]
        for n, side in enumerate(sides):
            if side.kind == "gradient":
                introduced = any(variable_of(long) in (variable_of(side), None) for long in long_forms)
            elif n:
                introduced = side.kind == "name" and any(self.defines_backwards(side, other, sides) for other in sides[:n])
            elif self.names_gradient(side):
                introduced = len(sides) > 1 and is_pure_gradient(sides[1])
            else:
                introduced = bool(_signature(side))
            if introduced:
                kept.remove(n)
        return kept if kept[1:] else []

    def gradients_given(self, position: int, but: Chain | None) -> list[tuple[Node, Node, Passage]]:
        """The nearest formulas that give a gradient of the loss outright: by what, as what, and where."""
        given = [entry for chain, entry in self.outright.items() if chain is not but]
        return sorted(given, key=lambda entry: self.distance(entry[2], position))[:4]

    @cached_property
    def outright(self) -> dict[Chain, tuple[Node, Node, Passage]]:
        return {
            chain: (variable, sides[-1], chain.places[-1])
            for chain, sides in self.sides.items()
            for side in sides[:2]
            if is_pure_gradient(side) and (variable := variable_of(side)) and variable.kind == "name"
            and (side.kind == "gradient" or any(map(is_loss, side.args[0].names)))
            and not sides[-1].has("derivative", "gradient", "unreadable") and not any(map(is_error, sides[-1].names))
        }  # fmt: skip

    def distance(self, place: Passage | None, position: int) -> tuple[bool, bool, int]:
        """Smaller for what is likelier meant at `position`: the latest before it, unless its own section has one."""
        if place is None:
            return True, True, 1 << 60
        later = place.position > position
        elsewhere = self.source.section(place.position) != self.source.section(position)
        return elsewhere, later, abs(place.position - position)

    def _nearby(self, position: int) -> list[Definition]:
        """The definitions that are in scope there, nearest first."""
        found = [definition for definition in self.heads if self.in_scope(definition.place, position)]
        return sorted(found, key=lambda definition: self.distance(definition.place, position))[:_MOST_NEARBY]

    def in_scope(self, place: Passage | None, position: int) -> bool:
        return not place or -2 * _AROUND < place.position - position < _AROUND or not self.distance(place, position)[0]

    def candidates(self, name: Name, position: int) -> list[Definition]:
        """The definitions that the name can have there, likeliest first."""
        if (name, position) not in self._ranked:
            found = [d for d in self.definitions.get(name[:2], []) if d.covers(name.step) and (d.order < 0 or self.in_scope(d.place, position))]

            def rank(definition: Definition) -> tuple[object, ...]:
                start = definition.chain.place if definition.chain and definition.place else definition.place
                backwards = definition.order == _BACKWARDS and not definition.body.differentiates
                opaque = bool({Name("P"), Name("p"), Name("L")} & definition.body.called)  # a likelihood, spelt out further on
                return definition.order >= 0, backwards, definition.head.name.step != name.step, self.distance(start, position), opaque, definition.order

            distinct: dict[tuple[Node, Node], Definition] = {}
            for definition in sorted(found, key=rank)[: 4 * MOST_CANDIDATES]:
                definition = definition.at(name.step)
                distinct.setdefault((definition.head, definition.body), definition)
            self._ranked[name, position] = list(distinct.values())
        return self._ranked[name, position]

    def has_axes(self, name: Name, position: int) -> bool:
        stated = self.stated(name, position)
        return str(name) in self.declarations or bool(stated and any(size != Name("1") for size in stated[1]))

    def _stated(self, name: Name, position: int, without: Shaped | None = None) -> tuple[Shaped, list[Name]] | None:
        """The nearest statement of the name's shape, and its dims."""
        found = [
            shaped
            for shaped in self.shapes
            if shaped is not without and shaped.subject.name[:2] == name[:2] and self.in_scope(shaped.statement.place, position)
            and not shaped.subject.indices
            and (_covers(shaped.subject.name.step, name.step) or (not name.step and _covers(shaped.subject.name.step, Step("", 0))))
        ]  # fmt: skip
        if not found:
            return None
        best = min(found, key=lambda shaped: self.distance(shaped.statement.place, position))
        own, step = best.subject.name.step, name.step
        if own and step:
            return best, [dim.shifted(own.letter, Step(step.letter, step.offset - own.offset)).name for dim in best.dims]
        return best, [dim.name for dim in best.dims]


def _covers(written: Step | None, wanted: Step | None) -> bool:
    return written == wanted or bool(written and wanted and (written.generic or "" != written.letter == wanted.letter))


def _is_simple(call: Node) -> bool:
    return all(argument.kind == "name" for argument in call.args[1:])


def _signature(side: Node) -> tuple[Node, tuple[Node, ...]] | None:
    """The name that a side would define, and its parameters."""
    core = side.args[0] if side.kind == "entry" else side
    if side.kind == "name":
        return side, ()
    if core.kind != "call" or core.has("relation", "kronecker") or core.text or core.args[0].name.base.lower() in FUNCTIONS:
        return None
    head = replace(core.args[0], indices=core.args[0].indices + side.indices)
    return head, core.args[1:]
