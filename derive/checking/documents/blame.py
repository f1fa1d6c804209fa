"""Whether a formula with no true reading is the author's fault or ours.

It is the author's only if some reading used nothing that we doubt, and there is evidence that this reading is the
one meant. The best evidence is a small repair that makes it true.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from ...readers.documents.context import Context
from ...readers.documents.equalities import PER_EXAMPLE
from ...readers.documents.parser import parse
from ...readers.documents.reading import Reading
from ...readers.documents.slips import Repair, Repairs
from ...readers.documents.sources import Passage
from ...readers.documents.syntax import Name, Node, Unreadable
from ...readers.documents.tokens import tokenize
from ...readers.documents.vocabulary import is_loss
from ...terms import subterms
from .search import CASES, Outcome, Phase, Search

_SHORT, _SENTENCE = 30, 120  # in symbols, and in characters
_MOST_REPAIRS, _MOST_OF_SHAPE, _READINGS_OF_A_REPAIR = 40, 24, 3


class Mended(NamedTuple):
    repair: Repair
    place: Passage  # the side, or the right side of a definition
    reading: Reading  # the true one, of the repaired text


class Blame(NamedTuple):
    reading: Reading
    in_claim: Mended | None = None
    in_definition: Mended | None = None


def find_blame(search: Search, outcome: Outcome, place: Passage, anchor: Reading | None, final: bool) -> Blame | None:
    """`anchor` made another side of the same chain true. `final` says that this side is the chain's result."""

    def implausibility(reading: Reading) -> tuple[int, ...]:
        unanchored = bool(anchor) and not _is_anchored(reading, anchor)
        dialect = reading.context.outline is not search.document.plain
        return unanchored, bool(reading.context.customs), dialect, len(reading.liberties) - reading.scalars

    sure = sorted(filter(_is_sure, outcome.failed), key=implausibility)
    if not sure or _has_values_put_in(sure[0].context.sides[1]):
        return None
    modest = [reading for reading in sure if set(reading.liberties) <= set(sure[0].liberties)]
    for kind in islice(dict.fromkeys((reading.context, reading.scalars) for reading in modest), 2):
        failed = [reading for reading in modest if (reading.context, reading.scalars) == kind][:3]
        mender = _Mender(search, failed)
        in_claim, in_definition = mender.in_claim(place, final), mender.in_loss() if final and not anchor else None
        if mended := in_claim or in_definition:
            meant = next((reading for reading in failed if reading.answers == mended.reading.answers), failed[0])
            return Blame(meant, in_claim, in_definition)
    plainest = any(reading is sure[0] for reading in outcome.plainest)
    return Blame(sure[0]) if plainest and _is_closed(sure[0], _is_anchored(sure[0], anchor)) else None


def _is_anchored(reading: Reading, anchor: Reading | None) -> bool:
    """Whether it makes the very choices that made another side true."""
    if not anchor or anchor.context.outline is not reading.context.outline:
        return False
    return (reading.answers, reading.scalars) == (anchor.answers, anchor.scalars) and not anchor.context.customs


def _is_sure(reading: Reading) -> bool:
    customary_layer = any(not d.place and Name("b")[:1] in [n[:1] for n in d.body.names] for d in reading.definitions)
    if reading.doubts or customary_layer:
        return False
    schematic = reading.jacobian and (not reading.sides or reading.context.sides[1].has("derivative"))
    return reading.scalars or (reading.is_about_arrays and not schematic)


def _has_values_put_in(side: Node) -> bool:
    numbers = [node.text for node in side.parts if node.kind == "number"]
    return any("." in number and number != "0.5" for number in numbers) or (not side.names and numbers != ["1"])


def _is_closed(reading: Reading, anchored: bool) -> bool:
    """Whether the reading leaves too little open to have been misunderstood."""
    context = reading.context
    head, side = context.sides
    if context.customs or head.kind in ("name", "sum") or (reading.liberties and not reading.scalars):
        return False
    if reading.misfit:
        return reading.misfit.stated and len(context.nodes) < _SHORT
    if reading.open_ended or reading.abstract > 2 or _changes_loss(reading) or _may_be_partial(reading, anchored):
        return False
    sketchy = any((node.kind == "derivative" and not node.is_of_loss) or "…" in node.indices for node in side.parts)
    if sketchy or not side.names or Name("d") in side.names or context.hints or len(head.free_letters) > 2:
        return False
    from_below = any(context.outline.distance(d.place, context.position)[1] for d in reading.definitions)
    across_layers = any(name.step != other.step for name, other in reading.respelt.items())
    return anchored or not (from_below or across_layers)


def _may_be_partial(reading: Reading, anchored: bool) -> bool:
    """Whether the formula may be meant for one case, or for one term of the loss."""
    assert reading.sides
    left, right = ({t for t in subterms(side) if t.op == "variable" or t.op in CASES} for side in reading.sides)
    return not anchored and (
        bool(left - right) or _is_hedged(reading, "special case") or _is_hedged(reading, "constants")
    )


def _is_hedged(reading: Reading, topic: str) -> bool:
    return reading.context.outline.source.mentions(topic, reading.context.position, _SENTENCE)


def _changes_loss(reading: Reading) -> bool:
    """A `J` that is taken for `ℓ` may as well be `-ℓ`."""
    return any(
        is_loss(name) and {name.base, other.base} - {"L", "ℒ"}
        for name, other in reading.respelt.items()
        if name.base != other.base
    )


class _Mender:
    """Tries repairs under the choices of some false readings of one kind."""

    def __init__(self, search: Search, failed: list[Reading]) -> None:
        self.search, self.failed, self.context = search, failed, failed[0].context

    def in_claim(self, place: Passage, final: bool) -> Mended | None:
        head, side = self.context.sides
        for repair in islice(self.repairs(Repairs(side, place), final), _MOST_REPAIRS):
            mended = self.reread(repair, place)
            if (
                mended
                and mended != side
                and (true := self.true_reading(Context(self.context.around, self.context.chain, [head, mended])))
            ):
                return Mended(repair, place, true)
        return None

    def repairs(self, repairs: Repairs, final: bool) -> Iterator[Repair]:
        """A δ that may be defined by this very formula, or a loss that is only customary, has no sign to get wrong."""
        reading, head = self.failed[0], self.context.sides[0]
        undefined_error = head.kind == "name" and not any(d.name == head.name for d in reading.definitions)
        values_count = not (undefined_error or reading.misfit or self.context.customs or _changes_loss(reading))
        if values_count:
            yield from repairs.of_sign()
        if not reading.scalars:
            yield from islice(repairs.of_shape(), _MOST_OF_SHAPE)
        if values_count and not _is_hedged(reading, "constants"):
            counts = [name.base for d in reading.definitions for name in d.body.names if name.base in "mnN"]
            yield from repairs.of_factor(list(dict.fromkeys(counts)))
        if final and not self.context.customs:
            calls = [
                d.body
                for d in reading.definitions
                if d.body.kind == "call" and len(d.body.args) == 2 and d.name != (head.variable or head).name
            ]
            indices = (head.variable or head).indices[-1:]
            activations = [
                c.with_args(c.args[0], replace(c.args[1], indices=indices)) for c in calls if c.args[1].kind == "name"
            ]
            yield from repairs.of_slope(activations[:2])
            yield from repairs.of_name(head)

    def in_loss(self) -> Mended | None:
        """A wrong sign or bracket in the loss. Once found it is kept, so that it is held against one claim only."""
        corrections = self.context.outline.corrections
        for definition in dict.fromkeys(self.failed[0].definitions):
            if (
                not definition.place
                or not definition.chain
                or not is_loss(definition.name)
                or definition.body in corrections
            ):
                continue
            place = definition.place.part(definition.body.start, definition.body.end)
            repairs = Repairs(definition.body, place)
            for repair in (*(() if _changes_loss(self.failed[0]) else repairs.of_sign()), *repairs.of_scope()):
                if mended := self.reread(repair, place):
                    corrections[definition.body] = mended
                    if true := self.true_reading(self.context, liberties=1):
                        return Mended(repair, place, true)
                    del corrections[definition.body]
        return None

    def reread(self, repair: Repair, place: Passage) -> Node | None:
        """The repaired text is read afresh, so that what is proved is what is shown."""
        text = repair.applied(place)
        with suppress(Unreadable):
            return self.context.outline.resolver.chain(
                [parse(tokenize(text, 0, len(text), self.search.document.macros))]
            )[0]
        return None

    def true_reading(self, context: Context, liberties: int = 0) -> Reading | None:
        """One that takes no more than so many liberties beyond those of the false readings."""
        tolerated = {*self.failed[0].liberties, *PER_EXAMPLE.values()}
        starts = [reading.answers for reading in self.failed]
        means = [{**starts[0], "per example": ("div", str(n))} for n in context.sides[1].names if n.base in "mnN"]
        if liberties:  # a corrected loss may be a mean, and the formula that of one example
            counts = [n for d in self.failed[0].definitions for n in d.body.names if n.base in "mnN"]
            means += [{**starts[0], "per example": ("mul", str(n))} for n in counts]
        phase = Phase(context, self.failed[0].scalars, _READINGS_OF_A_REPAIR)
        for reading in self.search.readings(phase, [starts[0], *means[:1], *starts[1:]]):
            if (
                not reading.doubts
                and len(set(reading.liberties) - tolerated) <= liberties
                and self.search.holds(reading)
            ):
                return reading
        return None
