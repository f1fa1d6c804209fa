"""What a term needs in order to be defined and differentiable, collected from the user's own operations before
anything is cancelled or differentiated away."""

from __future__ import annotations

from typing import NamedTuple

from ..terms import OPS, Term, build, postorder, size_of, squeezed
from ..terms.ops.linear import einsum_labels
from .lowering import DERIVATIVES, RELATIONS, Lowering, difference, parts
from .ranges import Ranges, is_definite

KINKS = ("no-kink", "no-tie", "root")


class Need(NamedTuple):
    """
    | relation                           | of `term`                                                          |
    |------------------------------------|--------------------------------------------------------------------|
    | `positive` `nonnegative` `nonzero` | under a log, under a root, in a denominator                        |
    | `invertible` `definite`            | under `inv`, under `cholesky`                                      |
    | `base`                             | a power whose exponent varies: the base is >= 0, or that is whole  |
    | `divisor`                          | the base of such a power, not 0 in case the exponent is negative   |
    | `finite`                           | a `max`, in which not every entry is -inf                          |
    | `no-kink` `root` `no-tie`          | to be smooth: not 0 in a mask or under a root; a `max` has no tie  |
    """

    relation: str
    term: Term
    guard: Term | None = None  # it is needed only where this mask holds
    selector: Term | None = None  # it is needed only at the entries that this operation picks
    derivative: Term | None = None  # of a kink: this derivative passes through it
    aligned: bool = True  # a failure at one entry of `term` spoils that same entry of the result
    pervasive: bool = False  # a failure spoils every entry of the result

    @property
    def everywhere(self) -> bool:
        return not (self.guard or self.selector)

    @property
    def subject(self) -> Term:
        """The term whose sign this is about."""
        if self.relation == "invertible":
            return build("det", self.term)
        return self.term.args[0] if self.relation in ("base", "no-tie") else self.term


class Needs:
    def __init__(self, lower: Lowering) -> None:
        self.lower, self.ranges = lower, Ranges(lower, {})
        self._needs: dict[Term, tuple[Need, ...]] = {}

    def __call__(self, root: Term) -> tuple[Need, ...]:
        """Innermost first, and without those that the types make evident."""
        for term in postorder([root], parts, self._needs):
            self.ranges.infinities.note(term)
            needs = [_passed(need, term, n) for n, part in enumerate(parts(term)) for need in self._needs[part]]
            if term.op in DERIVATIVES:
                nudged = self.lower.graph.bits[self.lower(term.args[1])]
                kinks = [need for need in needs if need.relation in KINKS and self.lower(need.subject).reach & nudged]
                needs += [need._replace(derivative=term) for need in kinks]
            if term.op in _PARTIAL:
                needs += self._own(term)
            self._needs[term] = tuple(dict.fromkeys(needs))
        return self._needs[root]

    def _own(self, term: Term) -> list[Need]:
        x, last = term.args[0], term.args[-1]
        match term.op:
            case "log":
                return self._sign("positive", x)
            case "div":
                return self._sign("nonzero", last)
            case "pow":
                return self._of_power(term)
            case "xlogy":
                needs = [Need("positive", last, build("ne", x, 0)) for _ in self._sign("positive", last)]
                return needs and needs + self._kink(x)
            case "max":
                infinite = x in self.ranges.infinities.signs
                return [Need("no-tie", term)] + [Need("finite", term, aligned=False)] * infinite
            case "inv" | "cholesky":
                relation = "invertible" if term.op == "inv" else "definite"
                need = Need(relation, x, aligned=False, pervasive=not squeezed(x.shape[:-2]))
                return [] if is_definite(self.lower(x)) else [need]
        return self._kink(x if term.op == "where" else difference(x, last))

    def _of_power(self, term: Term) -> list[Need]:
        base, exponent = term.args[0], self.lower.constant(term.args[1])
        if exponent is None:
            if self.ranges(base).positive:
                return []
            divisor = [Need("divisor", base)] * (self.ranges(term.args[1]).low < 0)
            return [Need("base", term), *divisor, *self._kink(base, "root")]
        needs = self._sign("nonzero", base) if exponent < 0 else []
        if exponent.denominator == 1:
            return needs
        return self._sign("nonnegative", base) + (needs or self._kink(base, "root"))

    def _sign(self, relation: str, term: Term) -> list[Need]:
        bounds = self.ranges(term)
        evident = {"nonzero": bounds.nonzero, "positive": bounds.positive, "nonnegative": bounds.low >= 0}[relation]
        return [] if evident else [Need(relation, term, pervasive=not squeezed(term.shape))]

    def _kink(self, term: Term, relation: str = "no-kink") -> list[Need]:
        return [Need(relation, term)] if self.lower(term).reach and not self.ranges(term).nonzero else []


_PARTIAL = {"log", "div", "pow", "xlogy", "where", "max", "inv", "cholesky", *RELATIONS}


def _passed(need: Need, term: Term, place: int) -> Need:
    """The need of an operand, as a need of the term."""
    op = OPS[term.op]
    if need.relation in KINKS or op.definition or term.op == "named":
        return need
    if term.op == "where" and place and need.aligned:
        taken = build("ne" if place == 1 else "eq", term.args[0], 0)
        return need._replace(guard=need.guard * taken if need.guard else taken, pervasive=False)
    optional = (term.op in ("where", "xlogy") and place) or (term.op in DERIVATIVES and place == 1)
    if optional or not size_of(term.shape).positive or (_selects(term) and not need.pervasive):
        return need._replace(selector=term, aligned=False, pervasive=False)
    if op.entrywise:
        return need
    return need._replace(aligned=False, pervasive=need.pervasive and term.op not in ("pad", "concat"))


def _selects(term: Term) -> bool:
    """Some entries of the operand may have no bearing on the result."""
    if term.op == "slice":
        return term.shape != term.args[0].shape
    if term.op == "windows":
        return bool(term.params["stride"].literal != 1)
    if term.op == "einsum":
        inputs, _ = einsum_labels(term.params["spec"], tuple([arg.rank for arg in term.args]))
        return any(len(set(labels)) < len(labels) for labels in inputs)
    return term.op == "gather"
