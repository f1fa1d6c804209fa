"""Loops over a symbolic size. The body runs once, on a symbolic index, and the result is generalised where sound.

Each value from before the loop enters it behind a marker, which stands for "this value as the earlier iterations
left it". The marker is the value itself if no iteration changes it, or if each iteration reads and writes only a slab
of its own. Otherwise it is unknown. A value that leaves the body as its marker plus an increment leaves the loop as
its first value plus the sum of the increments: that covers accumulations and independent iterations alike, and
whatever else a loop does comes out unknown, without costing the values that do not depend on it.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from ...terms import Diagnostic, Dim, Span, Term, build, dim, postorder
from .batching import Batch
from .linear import is_zero, stretched
from .session import ACTIVE, Untraceable

_CARRIED = "each iteration of the loop uses what the one before it left here"


@dataclass(eq=False)
class Slot:
    """A value that enters the loop: an array's memory, or a variable that the body assigns."""

    first: Term
    settle: Callable[[Term], None] | None = None  # takes the value that the loop leaves
    slabs: set[Hashable] = field(default_factory=set)  # where it was read or written; None: not in a slab of its own
    written: Span | None = None
    last: Term | None = None  # None if the body leaves it alone
    overwritten: bool = False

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
        self.index = session.fresh("index", (), "Index", below=count)
        session.unknowns[self.index] = Diagnostic("untraced", "a value of one iteration outlives this loop", span)
        self.slots: dict[Hashable, Slot] = {}
        self.appended: list[tuple[Term, Callable[[Term], None]]] = []  # each value, and what takes the stack of them
        self._batch = Batch(self.index, count)
        self._settled: dict[Term, Term] = {}
        session.loops.append(self)

    def close(self) -> None:
        """Decide what each marker stands for. Each slot's `last` must have been set."""
        if self.session.loops.pop() is not self:
            raise Untraceable("a loop over a size is left early")
        for slot in self.slots.values():
            self._settled[slot.marker] = slot.first if slot.last is None or slot.private else self._unknown(slot)
        for slot in self.slots.values():
            if slot.settle:
                slot.settle(self.outcome(slot))
        for value, take in self.appended:
            take(self.stacked(value))

    def outcome(self, slot: Slot) -> Term:
        """The slot's value after the whole loop."""
        if slot.last is None:
            return slot.first
        if slot.last.fault:
            return slot.last
        after = {slot.marker}  # the terms that are built on the marker
        for term in postorder([slot.last], lambda t: t.args, after):
            if any(arg in after for arg in term.args):
                after.add(term)
        term, increments = slot.last, []
        while term is not slot.marker:
            side = next((n for n, arg in enumerate(term.args) if arg in after), None)
            if side is None or (term.op, side) not in (("named", 0), ("add", 0), ("add", 1), ("sub", 0)):
                return self._unknown(slot)
            increments.append((term, side))
            term = term.args[side]
        total = slot.first
        for term, side in reversed(increments):
            operands = [total if n == side else self._batch.summed(self._settle(a)) for n, a in enumerate(term.args)]
            alone = term.op == "add" and is_zero(total) and operands[1 - side].shape == term.shape
            total = operands[1 - side] if alone else term.with_args(*operands)
        return stretched(total, slot.last.shape)

    def stacked(self, value: Term) -> Term:
        """What the value was in each iteration."""
        return self._batch.stacked(self._settle(value))

    def _settle(self, value: Term) -> Term:
        settled = self._settled
        for term in postorder([value], lambda t: t.args, settled):
            operands = tuple([settled[arg] for arg in term.args])
            if term.op == "sub" and is_zero(operands[1]) and operands[0].shape == term.shape:
                settled[term] = operands[0]
            else:
                settled[term] = term if operands == term.args else term.with_args(*operands)
        return settled[value]

    def _unknown(self, slot: Slot) -> Term:
        assert slot.last
        if slot.overwritten:
            reason = "iterations of the loop may assign to the same entries here, and then only the last one counts"
            return self.session.unknown(slot.last.shape, reason, slot.written)
        return self.session.unknown(slot.last.shape, _CARRIED, slot.written or self.span)
