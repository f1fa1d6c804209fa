"""The domain of a claim: what its leftmost side lets the prover assume, and what the other sides oblige it to show."""

from __future__ import annotations

from collections.abc import Hashable, Iterable

from ..terms import Term, build
from ..terms.ops.indexing import integer_range
from .forms import Forms
from .graph import Node
from .intervals import NONNEGATIVE, POSITIVE, REAL, Interval
from .lowering import Lowering
from .needs import KINKS, Need, Needs
from .normal.factors import factored, learn
from .normal.positions import LABELLED, ROUGH
from .normal.powers import Root
from .normal.zero import ZeroTest
from .outcome import Condition, NoProof
from .ranges import Ranges

_BOUNDS = {"positive": POSITIVE, "nonnegative": NONNEGATIVE}
_FAILS = {"positive": "le", "nonnegative": "lt"}
_FREE = ("Real", "Positive", "Unit")


class Domain:
    def __init__(self, needs: Needs, leftmost: Term, sides: Iterable[Term]) -> None:
        self.lower: Lowering = needs.lower
        self.given = needs(leftmost)
        self.all = tuple(dict.fromkeys([*self.given, *[need for side in sides for need in needs(side)]]))
        held = {self._identity(need) for need in self.given}
        self.obliged = [n for n in self.all if n.relation in (*KINKS, "finite") or self._identity(n) not in held]
        self.facts: dict[Node, Interval] = {}
        for need in self.given:
            if need.everywhere and (bounds := self._implies(need)):
                node = self.lower(_subject(need)).bare
                self.facts[node] = self.facts.get(node, REAL).meet(bounds)
        self.infinities = needs.ranges.infinities

    def _identity(self, need: Need) -> Hashable:
        return need.relation, *[term and self.lower(term).bare for term in need[1:4]]  # type: ignore[arg-type]

    def _implies(self, need: Need) -> Interval | None:
        if need.relation == "base":  # a negative base needs a whole exponent, which a continuous one almost never is
            exponent = self.lower(need.term.args[1]).bare
            return NONNEGATIVE if exponent.kind == "variable" and exponent.data.params["kind"] in _FREE else None
        return _BOUNDS.get(need.relation)

    @property
    def key(self) -> Hashable:
        """Claims with equal keys make the same assumptions, and can share their normal forms."""
        assumed = [need for need in self.all if need.everywhere and need.relation not in KINKS]
        return tuple([(self._identity(need), need in self.given) for need in assumed])

    def ranges(self, plain: Ranges) -> Ranges:
        return Ranges(self.lower, self.facts, self.infinities) if self.facts else plain

    def assume(self, forms: Forms) -> None:
        """Tell the normal forms. A denominator further right is taken as non-zero too if it is analytic: once some
        point is known to define every side, it is zero only with probability zero, or at only some sizes."""
        for need in self.all:
            if not need.everywhere or need.relation in (*KINKS, "finite", "definite"):
                continue
            node, nonzero = self.lower(_subject(need)), need.relation in ("nonzero", "invertible", "positive")
            if need in self.given:
                learn(forms.ring, forms(node), self._implies(need) or REAL, nonzero)
            if need in self.given or need.relation != "positive":
                for form, _ in forms.factors(node) if nonzero else ():
                    for atom, _ in factored(forms.ring, form)[1]:
                        atom = atom.head.operand(atom) if isinstance(atom.head, Root) else atom
                        if need in self.given or not atom.flags & (ROUGH | LABELLED):
                            learn(forms.ring, {((atom, 1),): 1}, REAL, nonzero=True)

    def unmet(self, forms: Forms) -> NoProof | None:
        for need in self.obliged:
            if need.relation in KINKS:
                if need.nudged and not self._differentiable(need, forms):
                    reason = "a derivative passes through a kink that may be reached with positive probability"
                    return NoProof("tie", reason, term=need.term)
            elif not self._holds(need, forms):
                reason = "the prover cannot show that it is defined wherever the leftmost side is"
                return NoProof("domain", reason, term=need.term)
        return None

    def _holds(self, need: Need, forms: Forms) -> bool:
        relation, term = need.relation, _subject(need)
        if relation == "definite":
            return False
        if relation == "finite":
            return forms.nonzero(forms.of(build("sum", build("exp", term.args[0]), **term.params)))
        if relation == "base":
            exponent = need.term.args[1]
            whole = integer_range(exponent) is not None
            positive = forms.ranges(exponent).low >= 0 or self._holds(
                need._replace(relation="nonzero", term=term), forms
            )
            return positive and (whole or self._holds(need._replace(relation="nonnegative", term=term), forms))
        if relation in ("nonzero", "invertible") and forms.nonzero_node(self.lower(term)):
            return True
        failing = build(_FAILS.get(relation, "eq"), term, 0)
        return ZeroTest(forms.ring).vanishes(forms.of(failing * need.guard if need.guard else failing))

    def _differentiable(self, need: Need, forms: Forms) -> bool:
        """The chain rule gives the true derivative, wherever there is one, if ties have probability zero.

        It does so at ties too, almost everywhere, if the nudged value is itself drawn at random: the function is
        analytic piece by piece, and the chain rule differentiates the piece that the point is in.
        """
        assert need.nudged
        if need.relation == "no-tie":
            node = self.lower(need.term)
            contestants = self.lower.contestants(need.term)
            levels = [node]
            while levels[-1] is not contestants:
                levels.append(levels[-1].args[0])
            untied = lambda: all(forms.untied(level) for level in levels[:-1])  # noqa: E731
        else:
            node = self.lower(need.term)
            untied = lambda: forms.nonzero_node(node)  # noqa: E731
        return (need.nudged.params.get("kind") in _FREE and not node.stopped) or untied()

    def conditions(self) -> tuple[Condition, ...]:
        found = {}
        for need in self.all:
            relation, term = need.relation, need.term
            if relation == "base":
                relation, term = "nonnegative", term.args[0]
            if relation == "root":
                relation = "no-kink"
            wanted = need.everywhere if need.relation not in KINKS else need.nudged or need.relation == "no-kink"
            if wanted and relation != "finite" and (need.relation != "base" or self._implies(need)):
                found.setdefault((relation, self.lower(term).bare), Condition(relation, term))
        return tuple(found.values())


def _subject(need: Need) -> Term:
    """The term whose sign the need is about."""
    return (
        build("det", need.term)
        if need.relation == "invertible"
        else need.term.args[0]
        if need.relation == "base"
        else need.term
    )
