"""The search for the smallest edit that makes a step true.

Drafts come in rising order of size: one edit from the table of slips, a scalar factor that is solved for, the same
edit everywhere, two edits, and last a term or a factor that is worked out from the true gradient. The search is
bounded by the number of terms that it builds, so its result does not depend on the machine.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import combinations, combinations_with_replacement, islice
from math import isfinite, prod

import numpy as np

from ..terms import Term, as_term, build, sides_fit, subterms
from .algebra import UNIT, Poly, scaled
from .case import Case
from .drafts import Draft, Formula, Site
from .edits import Edit, Vocabulary, edits
from .fingerprints import simple_ratio

WORK = 5000  # terms built in each stage, for a shallow formula
SUSPECTS = 8  # definitions that are searched


def candidates(formula: Formula, words: Vocabulary) -> list[tuple[Site, Edit]]:
    """Every single edit, the smallest first. An edit in a definition counts for a little more."""
    found = [(site, edit) for site in formula.sites() for edit in edits(site.term, site.parent, words)]
    return sorted([pair for pair in found if not pair[1].new.fault or pair[0].term.fault], key=_size)


def _size(pair: tuple[Site, Edit]) -> float:
    return pair[1].size + 0.65 * bool(pair[0].definition)


class Search:
    def __init__(self, case: Case) -> None:
        self.case, self.algebra = case, case.bench.algebra
        self.formula = Formula(case.right, self._suspects())
        self.is_shaped = not case.right.fault and sides_fit(case.left, case.right)
        self.proportional: list[Draft] = []

    def drafts(self) -> Iterator[Draft]:
        """Those that the numbers accept."""
        case = self.case
        singles = candidates(self.formula, Vocabulary(case.names[:40], case.dims[:8], not self.is_shaped))
        for low, high in (0, 2), (2, 9):
            yield from self._screened([pair] for pair in singles if low <= _size(pair) < high)
            yield from self._screened(self._factors(bool(low)))
        yield from self._screened(_everywhere(singles))
        yield from self._screened(self._rescaled())
        yield from self._screened(self._pairs(singles))
        if case.derived:
            yield from self._screened([pair] for pair in sorted(self._completions(case.derived), key=_size))

    def _screened(self, drafts: Iterable[Draft]) -> Iterator[Draft]:
        case, formula = self.case, self.formula
        limit = formula.work + WORK + 100 * formula.depth
        for draft in drafts:
            if formula.work > limit:
                return
            right = formula.edited(draft)
            if not right.fault and sides_fit(case.left, right):
                if case.agree(case.target, right):
                    yield draft
                elif not draft[0][0].definition and _parallel(case.value(case.target), case.value(right)):
                    self.proportional.append(draft)

    def _suspects(self) -> list[Term]:
        """The definitions that only the right side uses, without those that a true gradient vouches for."""
        case = self.case
        used = [t for t in subterms(case.right) if t.op == "named" and t not in case.forward]
        if case.right.fault:
            first = next((name for name in used if name.fault), case.right)
            return [name for name in subterms(first) if name in set(used)][::-1][:SUSPECTS]
        if len(used) <= SUSPECTS or not case.derived:
            return used[::-1][:SUSPECTS]
        gradients = [found for g in case.bench.calculus.found.values() if (found := case.prints.of(g))]
        keys = {f"{found[0]:.5e}" for found in gradients}
        sound = [name for name in used if f"{case.prints.at(name, 0):.5e}" in keys]
        vouched = set(subterms(*sound))
        return [name for name in used if name not in vouched][: 3 if sound else SUSPECTS]

    # Two edits

    def _pairs(self, singles: list[tuple[Site, Edit]]) -> Iterator[Draft]:
        if self.is_shaped:
            firsts = [pair for pair in singles if pair[1].size < 1.45][:30]
            drafts: Iterable[Draft] = combinations(firsts, 2)
        else:  # one of the two must at least move the fault
            fault = self.case.right.fault
            firsts = [
                pair
                for pair in singles[:300]
                if _moves(fault and fault.term, self.formula.edited([pair]), self.case.left)
            ]
            drafts = ((first, second) for second in singles[:200] for first in firsts[:8])
        return ([a, b] for a, b in drafts if a[0].definition is b[0].definition and not a[0].overlaps(b[0]))

    def _rescaled(self) -> Iterator[Draft]:
        """An edit that leaves the formula right up to a factor, with that factor."""
        whole = Site(self.case.right)
        for draft in self.proportional[:4]:
            base = self.formula.edited(draft)
            if draft[0][1].size < 2.5 and (factor := self._factor(whole, base)) and factor != UNIT:
                (site, first), second = draft[0], self._scaling(whole, base, factor)
                quoted = (*second.quoted, *first.quoted, site.term, first.new)
                slip = first.slip.format(
                    *[f"{{{n}}}" for n in range(1, len(quoted))],
                    old=f"{{{len(quoted) - 2}}}",
                    new=f"{{{len(quoted) - 1}}}",
                )
                yield [(whole, Edit(second.new, 4, f"{slip}; then it is {second.slip}", quoted=quoted))]

    # Scalar factors

    def _factors(self, in_definitions: bool) -> Iterator[Draft]:
        for site in self.formula.sites() if self.is_shaped else ():
            is_term = not site.parent or site.parent.op in ("add", "sub")
            if is_term and bool(site.definition) == in_definitions and (factor := self._factor(site, site.term)):
                yield [(site, self._scaling(site, site.term, factor))]

    def _scaling(self, site: Site, base: Term, factor: Poly) -> Edit:
        term = self.algebra.write(factor)
        slip = (
            "right up to a factor `{0}`"
            if not (site.parent or site.definition)
            else "`{old}` is missing a factor `{0}`"
        )
        is_reciprocal = term.op == "div" and self.algebra.read(term.args[0]) == UNIT
        help = "divide by `{1}`" if is_reciprocal else "multiply by `{0}`"
        new = base / term.args[1] if is_reciprocal else _prefixed(term, base)
        return Edit(new, 2, slip, help, (term, *term.args[1:] * is_reciprocal)[: 2 if base is site.term else 1])

    def _factor(self, site: Site, base: Term) -> Poly | None:
        """The scalar `c` for which `c * base` at the site makes the step true, if the formula is linear there."""
        case = self.case
        once, twice = (self.formula.edited([(site, Edit(term, 0, ""))]) for term in (base, 2 * base))
        if once.fault or not sides_fit(case.left, once):
            return None
        gap, slope = case.value(case.target) - case.value(once), case.value(twice) - case.value(once)
        if case.agree(case.target, once):
            return UNIT
        if gap.size > 1 and not _parallel(gap, slope):
            return None
        found = []
        for point in range(3):
            wanted, first, second = (case.prints.at(term, point) for term in (case.target, once, twice))
            found.append(1 + (wanted - first) / (second - first) if second != first else np.nan)
        for factors, values in self._scalars if all(map(isfinite, found)) else ():
            if all(abs(f * values[0] - found[0] * v) < 1e-7 * abs(f * values[0]) for f, v in zip(found, values)):
                if ratio := simple_ratio(found[0], values[0], 1e-7):
                    return scaled(self.algebra.product(*[self.algebra.power(p, e) for p, e in factors]), ratio)
        return None

    @cached_property
    def _scalars(self) -> list[tuple[list[tuple[Poly, int]], list[float]]]:
        """Products of up to two of the sizes and scalars at hand, each with its values."""
        case = self.case
        sizes = [as_term(size) for size in case.dims[:6]]
        written = [t for t in subterms(case.target, case.right, into_names=False) if t.op in ("sqrt", "norm", "det")]
        terms = [*sizes, *[t for t in case.names + written if not t.shape and not t.fault][:10]]
        terms += [variant for size in sizes for variant in (build("sqrt", size), size - 1)]
        known = [(self.algebra.read(t), e, v) for t in terms if (v := case.prints.of(t)) and all(v) for e in (-1, 1)]
        return [
            ([(poly, e) for poly, e, _ in some], [prod(v[point] ** e for _, e, v in some) for point in range(3)])
            for n in range(3)
            for some in combinations_with_replacement(known, n)
        ]

    # What the true gradient shows to be missing

    def _completions(self, derived: Term) -> Iterator[tuple[Site, Edit]]:
        algebra, simplify = self.algebra, self.case.bench.simplifier.simplify
        queue = [(Site(self.case.right), derived), *islice(self._located(derived), 3)]
        for site, needed in islice(queue, 16):
            old, cost = site.term, algebra.cost(needed)
            if site.parent or site.definition:
                size = 3 + cost + (0 if old.fault else algebra.cost(old) / 2)
                yield site, Edit(self._shown(needed), size, "`{old}` stands where `{new}` belongs")
            if not old.fault and not (old - needed).fault:
                if algebra.cost(rest := simplify(needed - old)) < cost and algebra.read(rest):
                    yield site, self._addition(old, rest)
                if algebra.cost(ratio := simplify(needed / old)) < cost and algebra.read(old):
                    shown = self._shown(ratio)
                    new = (
                        old / shown.args[1]
                        if shown.op == "div" and algebra.read(shown.args[0]) == UNIT
                        else old * shown
                    )
                    slip = "`{old}` is missing a factor `{0}`"
                    yield site, Edit(new, 2.2 + algebra.cost(ratio), slip, "multiply by `{0}`", (shown,))
            for n, inverse in _inverses(old, needed):
                if not inverse.fault and algebra.cost(inner := simplify(inverse)) < cost:
                    queue.append((site.child(n), inner))

    def _addition(self, old: Term, rest: Term) -> Edit:
        poly, new = self.algebra.read(rest), old
        for monomial, c in poly.items():
            term = self._shown(self.algebra.write({monomial: abs(c)}))
            new = new + term if c > 0 else new - term
        slip = "the terms `{0}` are missing" if len(poly) > 1 else "the term `{0}` is missing"
        return Edit(
            new, 2 + self.algebra.cost(rest), slip, "add them" if len(poly) > 1 else "add it", (self._shown(rest),)
        )

    def _shown(self, term: Term) -> Term:
        return self.case.bench.inlined(term)

    def _located(self, derived: Term) -> Iterator[tuple[Site, Term]]:
        """Sites that algebra cannot reach, with the part of the true gradient that belongs there."""
        case, formula = self.case, self.formula
        parts = [*subterms(derived, into_names=False), *case.bench.calculus.found.values()]
        parts = [part for part in dict.fromkeys(parts) if part.shape and (part.args or part.name)]
        limit = formula.work + WORK + 100 * formula.depth
        for site in formula.sites():
            if site.parent.op not in _INVERTIBLE if site.parent else site.definition:
                for part in parts:
                    fits = not self.is_shaped or part.shape == site.term.shape
                    if fits and formula.work < limit and (factor := self._factor(site, part)):
                        yield site, self.algebra.write(self.algebra.product(factor, self.algebra.read(part)))
                        break


_INVERTIBLE = ("add", "sub", "mul", "div", "neg")


def _inverses(term: Term, needed: Term) -> Iterator[tuple[int, Term]]:
    """What each operand would have to be, with the other as it is."""
    if term.op in _INVERTIBLE:
        a, b = term.args[0], term.args[-1]
        options = {"add": (needed - b, needed - a), "sub": (needed + b, a - needed), "neg": (-needed,)}
        options |= {"mul": (needed / b, needed / a), "div": (needed * b, a / needed)}
        yield from enumerate(options[term.op])


def _prefixed(factor: Term, term: Term) -> Term:
    """`factor * term`, written at the front of a product so that it needs no brackets."""
    if term.op in ("matmul", "mul", "div"):
        return term.with_args(_prefixed(factor, term.args[0]), term.args[1])
    return factor * term


def _everywhere(singles: list[tuple[Site, Edit]]) -> Iterator[Draft]:
    """The same edit at every site that it fits, and two names exchanged."""
    groups: dict[object, list[tuple[Site, Edit]]] = {}
    for site, edit in singles:
        old, new = site.term, edit.new
        keys: list[object] = [(edit.slip, edit.help, edit.size, old.name, new.name, new.op, *new.params.values())]
        if old.name and new.name:
            keys.append(frozenset([old, new]))
        elif old.name:
            keys.append((edit.slip, old.shape))
        for key in keys:
            group = groups.setdefault((site.definition, key), [])
            if not any(site.overlaps(other) for other, _ in group):
                group.append((site, edit))
    return (group for group in groups.values() if len(group) > 1)


def _moves(faulty: Term | None, right: Term, left: Term) -> bool:
    if right.fault:
        return bool(faulty) and right.fault.term.span != (faulty and faulty.span)
    return sides_fit(left, right)


def _parallel(a: np.ndarray, b: np.ndarray) -> bool:
    if a.shape != b.shape or a.size < 2:
        return False
    product = np.vdot(a, b)
    return bool(product and product**2 > (1 - 1e-11) * np.vdot(a, a) * np.vdot(b, b))
