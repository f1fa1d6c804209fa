"""The search for a true reading of one equality. A quick numeric screen picks it; the judge has the last word."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

from ...budget import Deadline
from ...numeric import Sampler
from ...readers.documents import Document
from ...readers.documents.choices import Answers, explore
from ...readers.documents.context import Context, called_name
from ...readers.documents.names import Dialect
from ...readers.documents.readings import Reading, read
from ...readers.documents.statements import Chain
from ...readers.documents.syntax import Node, Unreadable
from ...readers.documents.vocabulary import WEIGHTS, is_loss
from ...terms import Term, number, subterms
from ...verdicts import Judge

# How many readings are tried. They are counted and not timed, so that a verdict does not depend on the machine.
_PLAIN, _OTHER, _SCALAR, _AFTER_LOOSE = 40, 14, 8, 6
_CASES = ("where", "relu", "maximum", "minimum", "abs", "sign", "gt", "lt", "ge", "le", "eq")
SCHEMATIC = Unreadable("a derivative of an array by an array is written schematically")


@dataclass
class Attempt:
    """A reading, and the kind of search that gave it."""

    reading: Reading
    context: Context
    scalars: bool
    first: bool = False  # the least surprising reading of its kind


@dataclass
class Outcome:
    true: Attempt | None = None
    failed: list[Attempt] = field(default_factory=list)


class Search:
    def __init__(self, document: Document, judge: Judge) -> None:
        self.document, self.judge = document, judge
        self.numbering: dict[Hashable, int] = {}
        self.screened: dict[tuple[int, ...], bool] = {}

    def holds(self, reading: Reading) -> bool:
        if not reading.sides:
            return False
        if (key := self.fingerprint(reading.sides)) not in self.screened:
            self.screened[key] = self.agree(*reading.sides, reading.may_vanish)
        return self.screened[key]

    def agree(self, left: Term, right: Term, may_vanish: bool) -> bool:
        """A reading in which both sides are 0 has lost the point of the formula. One point cannot settle cases."""
        sampler = Sampler(self.judge.seed, [left])
        cases = any(t.op in _CASES or t.params.get("kind") == "Binary" for t in subterms(left, right))
        if not sampler.agree(left, right):
            return False
        if cases:
            return self.judge.decide(left, right, deadline=Deadline(2), brief=True).verdict != "refuted"
        return may_vanish or not sampler.agree(left, number(0))

    def fingerprint(self, sides: Sequence[Term]) -> tuple[int, ...]:
        """Many readings come to the same terms."""
        numbers: dict[Term, int] = {}
        for term in subterms(*sides):
            key = term.op, repr(term.params), *(numbers[arg] for arg in term.args)
            numbers[term] = self.numbering.setdefault(key, len(self.numbering))
        return tuple(numbers[side] for side in sides)

    def context(self, chain: Chain, pair: tuple[int, int], dialect: Dialect, customary: bool = False) -> Context:
        outline = self.document.outline(dialect)
        sides = [outline.sides[chain][n] for n in pair]
        return Context(outline, chain, sides, chain.place.position, self.document.customs if customary else None)

    def attempts(self, context: Context, scalars: bool, starts: Sequence[Answers], most: int) -> Iterator[Attempt]:
        readings = islice(explore(partial(read, context, scalars=scalars), starts), most)
        return (Attempt(reading, context, scalars, not reading.answers) for reading in readings)

    def run(self, chain: Chain, pair: tuple[int, int], earlier: Attempt | None) -> Outcome:
        """`earlier` made another step of the chain true, and is the first to be tried."""
        outcome = Outcome()
        for context, scalars, most in self.plan(chain, pair, outcome):
            alike = earlier and earlier.scalars == scalars and earlier.context.outline is context.outline
            starts = [{}, earlier.reading.answers] if earlier and alike else [{}]
            spare = most
            for attempt in self.attempts(context, scalars, starts, most):
                if scalars and not self.admits_scalars(attempt, outcome):
                    continue
                if self.holds(attempt.reading):
                    self.note_other_loss(attempt, outcome)
                    if not outcome.true or len(attempt.reading.liberties) < len(outcome.true.reading.liberties) + (scalars and not outcome.true.scalars):
                        outcome.true, spare = attempt, min(spare, _AFTER_LOOSE)
                else:
                    outcome.failed.append(attempt)
                if (outcome.true and not outcome.true.reading.liberties) or (spare := spare - 1) < 0:
                    break
                if attempt.reading.jacobian and not attempt.reading.sides:
                    spare -= 6  # it is most likely schematic
            if outcome.true and not (outcome.true.reading.liberties and not scalars and _is_schematic(outcome)) and not (scalars and outcome.true.reading.liberties and most == _SCALAR):
                break
        return outcome

    def plan(self, chain: Chain, pair: tuple[int, int], outcome: Outcome) -> Iterator[tuple[Context, bool, int]]:
        plain = self.context(chain, pair, Dialect.PLAIN)
        if not all(side.is_readable for side in plain.sides):
            yield plain, False, 1
            return
        if not any(map(_shows_arrays, plain.sides)):
            yield plain, True, _SCALAR
        yield plain, False, _PLAIN
        if _is_schematic(outcome):
            yield plain, True, _OTHER
        indexed = [*plain.sides, *(d.body for attempt in outcome.failed[:20] for d in attempt.reading.definitions)]
        if any(node.indices for side in indexed for node in side.walk()):
            for dialect in (Dialect.EXAMPLES, Dialect.LAYERS):
                yield self.context(chain, pair, dialect), False, _OTHER
        if any(attempt.first and attempt.reading.sides and not attempt.reading.doubts for attempt in outcome.failed):
            return
        customary = self.context(chain, pair, Dialect.PLAIN, customary=True)
        if any(customary.meanings(name) != plain.meanings(name) for name in (*plain.mentioned, *plain.losses)):
            yield customary, False, _PLAIN
            if _is_schematic(outcome):
                yield customary, True, _OTHER

    def admits_scalars(self, attempt: Attempt, outcome: Outcome) -> bool:
        """Single numbers commute, so they may not excuse a formula that is written about arrays."""
        reading, context = attempt.reading, attempt.context
        written = [*context.sides, *(definition.body for definition in reading.definitions)]
        names = [name for node in written for name in node.names]
        shown = is_about_arrays(attempt)
        hinted = any(name.base in "WXZAYU" or (name.base in WEIGHTS and name in context.outline.transposed) for name in names)
        if not shown and not hinted:
            return True
        if _is_schematic(outcome):
            reading.liberties.append("a derivative of an array is written as if for single numbers")
        elif not shown and not any(name.base in WEIGHTS and name.base.isupper() for name in context.outline.transposed):
            reading.liberties.append("it holds for single numbers, with the products left open")
        else:
            return False
        if "rest" in reading.spelling or any(name.base.lower() == "softmax" for name in names) or any(map(_has_indices, context.sides)):
            reading.doubts.append(SCHEMATIC)
        return True

    def note_other_loss(self, attempt: Attempt, outcome: Outcome) -> None:
        """True of a loss in general, after the document's own has failed."""
        reading = attempt.reading
        own = [a.reading for a in outcome.failed if a.reading.sides and not a.reading.abstract and not a.reading.doubts]
        if reading.abstract and own and not reading.liberties and any(is_loss(d.head.name) for d in own[0].definitions):
            reading.liberties.append("it holds for a loss in general, but not as read for the one defined here")


def is_about_arrays(attempt: Attempt) -> bool:
    context = attempt.context
    written = [*context.sides, *(definition.body for definition in attempt.reading.definitions)]
    return any(map(_shows_arrays, written)) or any(
        context.outline.has_axes(name, context.position) for node in written for name in node.names
    )


def _shows_arrays(side: Node) -> bool:
    return any(
        node.bold or node.indices or node.example or node.kind in ("transpose", "sum", "kronecker")
        or (node.kind == "product" and "⊙" in node.text) or node.text == "‖" or node.name.base.lower() in ("tr", "det", "softmax", "diag", "sum")
        for node in side.walk()
    )  # fmt: skip


def _has_indices(side: Node) -> bool:
    return any(node.indices or node.kind == "sum" for node in side.walk())


def _is_schematic(outcome: Outcome) -> bool:
    """Whether the claim itself differentiates an array by an array."""
    return any(
        attempt.reading.jacobian and node.kind == "derivative" and node.args and not is_loss(called_name(node.args[0]))
        for attempt in outcome.failed
        if attempt.first
        for side in attempt.context.sides
        for node in side.walk()
    )
