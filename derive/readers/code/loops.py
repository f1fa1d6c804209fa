"""Loops over a symbolic size. The body runs once, on a symbolic index, and the result is generalised where sound.

Each value from before the loop enters it behind a marker, which stands for "this value as the earlier iterations
left it". The marker is the value itself if no iteration changes it, or if each iteration reads and writes only a slab
of its own. Otherwise it is unknown. A value that leaves the body as its marker plus an increment leaves the loop as
its first value plus the sum of the increments: that covers accumulations and independent iterations alike, and
whatever else a loop does comes out unknown, without costing the values that do not depend on it.

A body that branches runs once for each way through it, and each run counts for the iterations that go
that way.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import reduce
from operator import attrgetter, mul

from ...terms import ONE, ZERO, Diagnostic, Dim, Span, Term, build, dim, postorder
from ...terms.ops.structure import reshape
from .batching import Batch
from .linear import is_zero, stretched
from .session import ACTIVE, Untraceable

MOST_BRANCHES = 4  # on one way through a body
_CARRIED = "each iteration of the loop uses what the one before it left here"
_OVERWRITTEN = "iterations of the loop may assign to the same entries here, and then only the last one counts"


@dataclass(eq=False)
class Slot:
    """A value that enters the loop: an array's memory, or a variable that the body assigns."""

    first: Term
    settle: Callable[[Term], None]  # gives it another value
    slabs: set[Hashable] = field(default_factory=set)  # where it was read or written; None: not in a slab of its own
    written: Span | None = None
    overwritten: bool = False
    last: Term | None = None  # in the current run, once that has changed it
    ends: list[tuple[Term | None, Term]] = field(default_factory=list)  # each run's guard, and the value it left

    def __post_init__(self) -> None:
        self.marker = build("stop_gradient", self.first)

    @property
    def private(self) -> bool:
        return len(self.slabs) == 1 and None not in self.slabs


class Loop:
    def __init__(self, count: Dim, span: Span | None) -> None:
        self.session = session = ACTIVE.get()
        session.opened += 1
        self.count, self.span, self.serial = count, span, session.opened
        self.name = f"#{self.serial}"
        self.position = dim(self.name) - 1
        # Only the identity of `index` matters, and that it has the range of an entry of `arange(count)`.
        self.index = reshape(build("slice", build("arange", size=count), axis=0, start=ZERO, step=ONE, length=ONE), ())
        session.unknowns[self.index] = Diagnostic("untraced", "a value of one iteration outlives this loop", span)
        self.slots: dict[int, Slot] = {}
        self.appended: list[tuple[Term, Callable[[Term], None]]] = []  # each value, and what takes the stack of them
        self.limits: list[Term] = []  # masks of the iterations that take place at all
        self._turns: list[bool] = []  # the way through the body that the current run takes
        self._conditions: list[Term] = []  # masks of the iterations that go that way
        self._batch = Batch(self.index, count)
        self._settled: dict[Term, Term] = {}
        session.loops.append(self)

    @property
    def guard(self) -> Term | None:
        masks = [*self.limits, *self._conditions]
        return reduce(mul, masks) if masks else None

    def branch(self, condition: Term) -> bool:
        """Which way the current run goes."""
        if (taken := len(self._conditions)) == MOST_BRANCHES:
            raise Untraceable("the body of a loop over a size branches too often")
        self._turns += [True] * (taken == len(self._turns))
        self._conditions.append(condition if self._turns[taken] else 1 - condition)
        return self._turns[taken]

    def end_run(self) -> bool:
        """Whether another way through the body is left."""
        if self.session.loops[-1] is not self:
            raise Untraceable("a loop over a size is left early", span=self.session.loops[-1].span)
        if self.appended and self.guard:
            raise Untraceable("only some iterations of a loop over a size append to a list", span=self.span)
        for slot in self.slots.values():
            if slot.last:
                slot.ends.append((self.guard, slot.last))
                slot.settle(slot.marker)
                slot.last = None
        while self._turns and not self._turns.pop():
            if not self._turns:
                return False
        more, self._conditions = bool(self._conditions), []
        self._turns.append(False)
        return more

    def close(self) -> None:
        self.session.loops.pop()
        for slot in self.slots.values():
            self._settled[slot.marker] = slot.first if slot.private or not slot.ends else self._unknown(slot)
        for slot in self.slots.values():
            total = slot.first
            for guard, last in slot.ends:
                total = last if last.fault else self._added(total, slot, guard, last)
            slot.settle(total)
        for value, take in self.appended:
            take(self.stacked(value))

    def stacked(self, value: Term) -> Term:
        """What the value was in each iteration."""
        return self._batch.stacked(self._settle(value))

    def _added(self, total: Term, slot: Slot, guard: Term | None, last: Term) -> Term:
        """`total`, with all that the iterations under the guard add to the slot."""
        after = {slot.marker}  # the terms that are built on the marker
        for term in postorder([last], attrgetter("args"), after):
            if any(arg in after for arg in term.args):
                after.add(term)
        term, steps = last, []
        while term is not slot.marker:
            side = next((n for n, arg in enumerate(term.args) if arg in after), None)
            if side is None or (term.op, side) not in (("named", 0), ("add", 0), ("add", 1), ("sub", 0)):
                return self._unknown(slot)
            steps.append((term, side))
            term = term.args[side]
        for term, side in reversed(steps):
            operands = [total if n == side else self._summed(arg, guard) for n, arg in enumerate(term.args)]
            alone = term.op == "add" and is_zero(total) and operands[1 - side].shape == term.shape
            total = operands[1 - side] if alone else term.with_args(*operands)
        return stretched(total, last.shape)

    def _summed(self, increment: Term, guard: Term | None) -> Term:
        return self._batch.summed(self._settle(build("where", guard, increment, 0) if guard else increment))

    def _settle(self, value: Term) -> Term:
        """The value, with each marker replaced by what it stands for."""
        settled = self._settled
        for term in postorder([value], attrgetter("args"), settled):
            operands = tuple([settled[arg] for arg in term.args])
            if term.op == "sub" and is_zero(operands[1]) and operands[0].shape == term.shape:
                settled[term] = operands[0]
            else:
                settled[term] = term if operands == term.args else term.with_args(*operands)
        return settled[value]

    def _unknown(self, slot: Slot) -> Term:
        reason = _OVERWRITTEN if slot.overwritten and slot.slabs == {None} else _CARRIED
        return self.session.unknown(slot.ends[0][1].shape, reason, slot.written or self.span)
