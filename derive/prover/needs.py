"""What a term needs in order to be defined and differentiable, collected from the user's own operations before
anything is cancelled or differentiated away."""

from __future__ import annotations

from typing import NamedTuple

from ..terms import OPS, Term, build, postorder, size_of
from ..terms.ops.linear import einsum_labels
from .lowering import RELATIONS, Lowering, difference, parts
from .ranges import Ranges, is_definite

DERIVATIVES = ("grad", "vjp", "jacobian")


class Need(NamedTuple):
    """`term` is `positive`, `nonnegative`, `nonzero`, `invertible` or `definite`; or `base` of a power (see `domain`);
    or `finite` at some entry under a `max`; or it is a kink: `no-kink` at 0, `no-tie` in a `max`, `root` at 0.
    """

    relation: str
    term: Term
    guard: Term | None = None  # it is needed only where this mask holds
    selector: Term | None = None  # it is needed only at the entries that this operation picks
    aligned: bool = True  # each entry of the term that has this need comes from the same entry of `term`
    nudged: Term | None = None  # of a kink: a derivative in this value passes through it

    @property
    def everywhere(self) -> bool:
        return not (self.guard or self.selector)


KINKS = ("no-kink", "no-tie", "root")


class Needs:
    def __init__(self, lower: Lowering) -> None:
        self.lower, self.ranges = lower, Ranges(lower, {})
        self._needs: dict[Term, tuple[Need, ...]] = {}

    def __call__(self, root: Term) -> tuple[Need, ...]:
        """Innermost first, and without those that the types make evident."""
        for term in postorder([root], parts, self._needs):
            self.ranges.infinities.note(term)
            inherited = [
                self._passed(need, term, n) for n, part in enumerate(parts(term)) for need in self._needs[part]
            ]
            if term.op in DERIVATIVES:
                inherited += [need._replace(nudged=term.args[1]) for need in inherited if self._nudges(term, need)]
            self._needs[term] = tuple(dict.fromkeys(inherited + self._own(term)))
        return self._needs[root]

    def _nudges(self, derivative: Term, need: Need) -> bool:
        lower = self.lower
        moved = need.term.args[0] if need.relation == "no-tie" else need.term
        return need.relation in KINKS and bool(lower(moved).reach & lower.graph.bits[lower(derivative.args[1])])

    def _passed(self, need: Need, term: Term, place: int) -> Need:
        op = OPS[term.op]
        if need.relation in KINKS or op.definition or term.op == "named":
            return need
        if (term.op == "where" and place) or (term.op == "xlogy" and place and need.aligned is False):
            if not need.aligned:
                return need._replace(selector=term)
            taken = build("ne" if place == 1 else "eq", term.args[0], 0)
            return need._replace(guard=need.guard * taken if need.guard else taken)
        if term.op in DERIVATIVES and place == 1:  # a value that the output does not use need not be defined
            return need._replace(selector=term, aligned=False)
        if not size_of(term.shape).positive or _selects(term):
            return need._replace(selector=term, aligned=False)
        return need if op.entrywise or not need.aligned else need._replace(aligned=False)

    def _own(self, term: Term) -> list[Need]:
        op = term.op
        if op in RELATIONS:
            return self._kink(difference(*term.args))
        if op not in ("log", "div", "pow", "xlogy", "where", "max", "inv", "cholesky"):
            return []
        x, last = term.args[0], term.args[-1]
        match op:
            case "log":
                return self._unless_evident("positive", x)
            case "div":
                return self._unless_evident("nonzero", last)
            case "xlogy":
                return [need._replace(guard=build("ne", x, 0)) for need in self._unless_evident("positive", last)]
            case "where":
                return self._kink(x)
            case "max":
                infinite = x in self.ranges.infinities.signs
                return [Need("no-tie", term)] + [Need("finite", term, aligned=False)] * infinite
            case "inv" | "cholesky":
                relation = "invertible" if op == "inv" else "definite"
                return [] if is_definite(self.lower(x)) else [Need(relation, x, aligned=False)]
        exponent = self.lower.constant(last)
        if exponent is None:
            return [] if self.ranges(x).positive else [Need("base", term), *self._kink(x, "root")]
        if exponent.denominator == 1:
            return self._unless_evident("nonzero", x) if exponent < 0 else []
        if exponent < 0:
            return self._unless_evident("nonnegative", x) + self._unless_evident("nonzero", x)
        return self._unless_evident("nonnegative", x) + self._kink(x, "root")

    def _unless_evident(self, relation: str, term: Term) -> list[Need]:
        bounds = self.ranges(term)
        evident = (
            bounds.nonzero if relation == "nonzero" else bounds.positive if relation == "positive" else bounds.low >= 0
        )
        return [] if evident else [Need(relation, term)]

    def _kink(self, term: Term, relation: str = "no-kink") -> list[Need]:
        return [Need(relation, term)] if self.lower(term).reach and not self.ranges(term).nonzero else []


def _selects(term: Term) -> bool:
    """Some entries of the operand may have no bearing on the result."""
    if term.op == "slice":
        return term.shape != term.args[0].shape
    if term.op == "windows":
        return term.params["stride"].literal != 1
    if term.op == "einsum":
        inputs, _ = einsum_labels(term.params["spec"], tuple([arg.rank for arg in term.args]))
        return any(len(set(labels)) < len(labels) for labels in inputs)
    return term.op == "gather"
