"""The one place where a proof is issued: the obligations of the domain are met, and left - right is zero."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from functools import partial

from ..budget import Deadline
from ..terms import Term, postorder
from . import cuts
from .display import Display, letter
from .domain import Domain
from .fingerprints import Fingerprints
from .forms import Forms
from .formula import Formula, Letter
from .graph import Unsupported
from .lowering import Lowering
from .needs import Needs
from .normal.ring import Poly, TooLarge, linear
from .outcome import NoProof, Proof
from .strategies import Strategy, strategies

# Work is counted in products of monomials, so that giving up does not depend on the machine.
QUICK_WORK, FULL_WORK, WORK_PER_NODE = 300, 60_000, 40


class Prover:
    """Keeps the graph and the normal forms, so the claims of one file share their forward and backward passes."""

    def __init__(self) -> None:
        self._lower = Lowering()
        self._needs = Needs(self._lower)
        self._fingerprints = Fingerprints()
        self._forms: dict[Hashable, Forms] = {}

    def prove(
        self, left: Term, right: Term, domain: Term | None = None, deadline: Deadline | None = None, quick: bool = False
    ) -> Proof | NoProof:
        """`left == right` at all sizes, wherever `domain` (by default `left`) is defined. `quick` tries only briefly."""
        try:
            roots = self._lower(left), self._lower(right)
            scope = Domain(self._needs, domain or left, (left, right))
            if left in self._needs.ranges.infinities.signs or right in self._needs.ranges.infinities.signs:
                raise Unsupported("a side may be infinite")
        except Unsupported as error:
            return NoProof("unsupported", str(error))
        graphs = [list(postorder([root], lambda node: node.args)) for root in roots]
        nodes = graphs[0] + graphs[1]
        factorised = tuple(dict.fromkeys([node for node in nodes if node.kind == "cholesky"]))
        failures = []
        for strategy in strategies(nodes):
            forms = self._setting(scope, strategy, factorised)
            forms.ring.allow((QUICK_WORK if quick else FULL_WORK) + WORK_PER_NODE * len(nodes), deadline)
            try:
                if strategy.cuts:
                    forms.revise = partial(cuts.hold_layer, forms.ring, set(graphs[0]) & set(graphs[1]))
                for node in factorised:  # first, so that the matrix's inverse and determinant go through its factor
                    forms(node)
                scope.assume(forms)
                if strategy.cuts:
                    cuts.merge_sides(forms, self._fingerprints, *graphs)
                sides = forms(roots[0]), forms(roots[1])
                if not cuts.equal(forms.ring, *sides):
                    shown = None if quick or failures else _shown(forms, linear((1, sides[0]), (-1, sides[1])))
                    letters = tuple(map(letter, forms.ring.axes(roots[0].shape or roots[1].shape)))
                    failures.append(NoProof("remainder", "the two sides do not cancel", shown, letters))
                elif unmet := scope.unmet(forms):
                    failures.insert(0, unmet)
                else:
                    return Proof(scope.conditions(forms))
            except Unsupported as error:
                failures.append(NoProof("unsupported", str(error)))
            except (TooLarge, RecursionError):
                failures.append(NoProof("too-large", "the normal form grew too large"))
            if quick:
                break
        return failures[0]

    def _setting(self, scope: Domain, strategy: Strategy, factorised: Hashable) -> Forms:
        key = scope.key, strategy, factorised
        if key not in self._forms:
            forms = self._forms[key] = Forms(scope.ranges())
            forms.ring.elementary, forms.ring.habits = strategy.elementary, dict(strategy.habits)
        return self._forms[key]

    def entry_formula(self, term: Term, held: Iterable[Term] = ()) -> tuple[tuple[Letter, ...], Formula]:
        """One entry of the term, with derivatives carried out and the `held` definitions left unopened. It is right
        wherever the term is defined and smooth. Raises Unsupported or TooLarge if there is no such formula."""
        scope = Domain(self._needs, term, ())
        forms = Forms(scope.ranges())
        forms.ring.allow(FULL_WORK)
        for value in held:
            if value.op == "named" and value not in self._needs.ranges.infinities.signs:
                forms.hold(value)
        scope.assume(forms)
        letters = tuple(map(letter, forms.ring.axes(self._lower(term).shape)))
        return letters, Display(forms.ring).formula(forms.of(term))


def _shown(forms: Forms, form: Poly) -> Formula | None:
    forms.ring.allow(FULL_WORK)
    try:
        return Display(forms.ring).formula(form)
    except (TooLarge, RecursionError):
        return None
