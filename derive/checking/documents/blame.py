"""Whether a formula with no true reading is the author's fault or ours.

It is the author's only if some reading used nothing that we doubt, and there is evidence that this reading is the
one meant. The best evidence is a small repair that makes it true.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain as joined
from itertools import islice
from typing import NamedTuple

from ...readers.documents.context import Context, called_name
from ...readers.documents.names import free_letters
from ...readers.documents.outline import Definition
from ...readers.documents.parser import parse
from ...readers.documents.readings import PER_EXAMPLE
from ...readers.documents.slips import Repair, Repairs
from ...readers.documents.sources import Passage
from ...readers.documents.syntax import Name, Node, Unreadable
from ...readers.documents.tokens import tokenize
from ...readers.documents.vocabulary import is_loss
from .search import Attempt, Outcome, Search, is_about_arrays

_MOST_REPAIRS, _READINGS_OF_A_REPAIR = 40, 3


class Mended(NamedTuple):
    repair: Repair
    place: Passage  # the side, or the right side of a definition
    attempt: Attempt  # the true reading of the repaired text


class Blame(NamedTuple):
    attempt: Attempt
    in_claim: Mended | None = None
    in_definition: Mended | None = None


def find_blame(search: Search, outcome: Outcome, place: Passage, anchored: bool, final: bool) -> Blame | None:
    """`anchored`: another side of the same chain is true. `final`: this side is the chain's result."""
    sure = sorted(filter(_is_sure, outcome.failed), key=lambda attempt: (bool(attempt.context.customs), attempt.context.outline is not outcome.failed[0].context.outline, len(attempt.reading.liberties) - attempt.scalars))
    if not sure or _is_numerical(sure[0].context.sides[1]):
        return None
    mender = _Mender(search, sure)
    blame = Blame(sure[0], mender.in_claim(place, final), mender.in_definition() if final and not anchored else None)
    if mended := blame.in_claim or blame.in_definition:
        answers = mended.attempt.reading.answers
        kin = [attempt for attempt in sure if attempt.context.outline is mended.attempt.context.outline]
        return blame._replace(attempt=next((a for a in kin if a.reading.answers == answers), kin[0]))
    return blame if _is_plain(sure[0], anchored) else None


def _is_sure(attempt: Attempt) -> bool:
    reading = attempt.reading
    if reading.doubts or any(not d.place and Name("b") in (name[:1] + ("", None) for name in d.body.names) for d in reading.definitions):
        return False  # the layer itself is only customary
    return attempt.scalars or (not reading.jacobian and is_about_arrays(attempt)) or (is_about_arrays(attempt) and bool(reading.sides) and not attempt.context.sides[1].has("derivative"))


def _is_numerical(side: Node) -> bool:
    """A step of a worked example, with values put in."""
    numbers = [node.text for node in side.walk() if node.kind == "number"]
    return any("." in number and number != "0.5" for number in numbers) or (not side.names and numbers != ["1"])


def _is_plain(attempt: Attempt, anchored: bool) -> bool:
    """Whether the reading leaves too little open to have been misunderstood."""
    reading, context = attempt.reading, attempt.context
    if not attempt.first or context.customs or (reading.liberties and not attempt.scalars) or context.sides[0].kind == "name":
        return False
    if reading.misfit:
        return bool(reading.misfit_at) and "shape (" in reading.misfit.partition(" by ")[0] and "shape (" in reading.misfit.partition(" by ")[2]
    head, side = context.sides
    distance = partial(context.outline.distance, position=context.position)
    return (
        bool(side.names)
        and not reading.respelt
        and not any(all(distance(definition.place)[:2]) for definition in reading.definitions)  # in a later section
        and not (context.hints or Name("d") in side.names or len(free_letters(head)) > 2)
        and all(is_loss(called_name(node.args[0])) for node in side.walk() if node.kind == "derivative")
    )


class _Mender:
    def __init__(self, search: Search, sure: list[Attempt]) -> None:
        self.search = search
        kinds = {(attempt.context, attempt.scalars): None for attempt in sure}
        self.kinds = [[a for a in sure if (a.context, a.scalars) == kind][:3] for kind in islice(kinds, 2)]

    def reread(self, repair: Repair, place: Passage, context: Context) -> Node | None:
        text = repair.applied(place)
        with suppress(Unreadable):
            tokens = tokenize(text, 0, len(text), self.search.document.macros)
            return context.outline.resolved([parse(tokens)])[0]
        return None

    def true_reading(self, context: Context, failed: list[Attempt], allowed: int = 0) -> Attempt | None:
        """A reading that takes no liberty beyond those of the false ones."""
        tolerated = {liberty for attempt in failed for liberty in attempt.reading.liberties} | set(PER_EXAMPLE.values())
        starts = [attempt.reading.answers for attempt in failed]
        starts += [{**starts[0], "per example": ("div", str(n))} for n in context.sides[1].names if n.base in "mnN"][:1]
        for attempt in self.search.attempts(context, failed[0].scalars, starts, _READINGS_OF_A_REPAIR):
            reading = attempt.reading
            if not reading.doubts and len(set(reading.liberties) - tolerated) <= allowed and self.search.holds(reading):
                return attempt
        return None

    def in_claim(self, place: Passage, final: bool) -> Mended | None:
        for failed in self.kinds:
            context = failed[0].context
            head, side = context.sides
            for repair in islice(_repairs(Repairs(side, place), failed[0], final), _MOST_REPAIRS):
                if (mended := self.reread(repair, place, context)) and mended != side:
                    again = Context(context.outline, context.chain, [head, mended], context.position, context.customs)
                    if attempt := self.true_reading(again, failed):
                        return Mended(repair, place, attempt)
        return None

    def in_definition(self) -> Mended | None:
        """A wrong sign in the loss. Once found it is kept, so that it is held against one claim only."""
        failed = self.kinds[0]
        context = failed[0].context
        corrections = context.outline.corrections
        for definition in dict.fromkeys(failed[0].reading.definitions):
            place = _place_of_body(definition)
            if not place or not is_loss(definition.head.name) or definition.body in corrections:
                continue
            for repair in Repairs(definition.body, place).of_sign():
                if mended := self.reread(repair, place, context):
                    corrections[definition.body] = mended
                    if attempt := self.true_reading(context, failed, allowed=1):
                        return Mended(repair, place, replace(attempt))
                    del corrections[definition.body]
        return None


def _place_of_body(definition: Definition) -> Passage | None:
    places = definition.chain.places if definition.chain and definition.place else []
    return next((place for place in places if (place.start, place.end) == (definition.body.start, definition.body.end)), None)


def _repairs(repairs: Repairs, attempt: Attempt, final: bool) -> Iterator[Repair]:
    """A δ that may be defined by the very formula has no sign or scale to get wrong."""
    head = attempt.context.sides[0]
    customary = head.kind == "name" and any("is the gradient" in words for words in attempt.reading.assumptions)
    counts = [name.base for d in attempt.reading.definitions for name in d.body.names if name.base in "mnN"]
    if attempt.context.customs:
        return repairs.of_shape() if not attempt.scalars else iter(())
    return joined(
        () if customary or attempt.reading.misfit else repairs.of_sign(),
        () if attempt.scalars else islice(repairs.of_shape(), 24),
        () if customary or attempt.reading.misfit else repairs.of_factor(list(dict.fromkeys(counts))),
        repairs.of_name(list(head.walk())) if final else (),
    )
