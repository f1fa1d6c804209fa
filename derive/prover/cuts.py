"""Proofs in time linear in depth, as in circuit equivalence checking.

Expanding a deep network in full is exponential. So where a node of one side seems, by its fingerprint, to equal a node
of the other, its normal form is held opaque: if the two forms are the same they become one atom, and what is built on
them starts small again. Holding a value changes no value, so nothing here needs to be trusted.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .fingerprints import Fingerprints
from .graph import Node
from .normal.factors import content
from .normal.functions import Applied, Held
from .normal.leaves import Size
from .normal.positions import HELD, INFINITE
from .normal.ring import Atom, Poly, Ring, atoms_of, flags_in, linear, merge, ratio
from .normal.sums import Sum
from .normal.templates import as_atom, value_of
from .normal.zero import ZeroTest

MOST_TERMS = 12  # in a shared value that is not held


class Cuts:
    def __init__(self, fingerprints: Fingerprints) -> None:
        self.fingerprints = fingerprints
        self._shared: set[Node] = set()
        self._partners: dict[Node, list[tuple[Node, Poly, Poly]]] = {}  # each class: its members so far, open and held

    def propose(self, left: Sequence[Node], right: Sequence[Node]) -> None:
        """The graphs of the two sides, operands first."""
        self.fingerprints.evaluate([*left, *right])
        shared = set(left) & set(right)
        self._shared |= shared
        classes: dict[tuple[int, str], tuple[list[Node], list[Node]]] = {}
        for side, nodes in enumerate((left, right)):
            for node in nodes:
                if node.kind in ("add", "product") and node not in shared and (key := self.fingerprints.key(node)):
                    classes.setdefault(key, ([], []))[side].append(node)
        for ours, theirs in classes.values():
            if ours and theirs:
                members: list[tuple[Node, Poly, Poly]] = []
                self._partners |= dict.fromkeys(ours + theirs, members)

    def revise(self, ring: Ring, node: Node, form: Poly) -> Poly:
        if node in self._partners:
            return self._merged(ring, node, form)
        if node in self._shared and node.kind in ("add", "product") and _is_opaque_enough(node, form):
            return _held(ring, form, shared=True)
        return form

    def _merged(self, ring: Ring, node: Node, form: Poly) -> Poly:
        members, values = self._partners[node], self.fingerprints.values
        worthwhile = len(form) > 3 or any(isinstance(atom.head, Sum) for atom in atoms_of(form))
        held = _held(ring, form, shared=False) if worthwhile else form
        if not any(atoms_of(held) == atoms_of(other) for _, _, other in members):
            for partner, opened, other in members:
                same = partner.shape == node.shape and np.allclose(values[partner], values[node], 1e-7, 0)
                if same and vanishes(ring, linear((1, form), (-1, opened))):
                    return other
        members.append((node, form, held))
        return held


def _is_opaque_enough(node: Node, form: Poly) -> bool:
    """Large; or a sum with a variable of its own in one term, like W x + b, which no identity downstream looks into."""
    if len(form) > MOST_TERMS or any(isinstance(a.head, Sum) and len(a.head.bound) > 1 for a in atoms_of(form)):
        return True
    inputs = [arg.inputs for arg in node.args]
    return node.kind == "add" and len(form) > 1 and all(inputs) and len(set(inputs)) > 1 and len(form) > 2


def _held(ring: Ring, form: Poly, shared: bool) -> Poly:
    """A number and the sizes stay outside, so that a value and its mean are held as one atom."""
    if not form or flags_in(form) & INFINITE:
        return form
    sizes = [atom for atom in atoms_of(form) if isinstance(atom.head, Size) and atom.head.size.positive]
    outside = [(atom, e) for atom in sizes if (e := min([dict(monomial).get(atom, 0) for monomial in form]))]
    scale, inverse = content(form), [(atom, -e) for atom, e in outside]
    inner = {merge(monomial, inverse): ratio(c, scale) for monomial, c in form.items()}
    return {merge(((Held.of(ring, as_atom(ring, inner), shared), 1),), outside): scale}


def vanishes(ring: Ring, form: Poly) -> bool:
    """The zero test, opening the held values a few layers deep if it has to: first those that the sides share."""
    for shared in (True, True, False, True, False):
        if ZeroTest(ring).vanishes(form, leaps=1 if flags_in(form) & HELD else 3):
            return True
        form = _unfolded(ring, form, shared)
    return ZeroTest(ring).vanishes(form)


def _unfolded(ring: Ring, form: Poly, shared: bool) -> Poly:
    """One layer, and not inside functions, where depth would make it costly."""

    def rule(atom: Atom) -> Atom | Poly | None:
        head = atom.head
        if isinstance(head, Held) and head.shared == shared:
            return value_of(head.operand(atom))
        return atom if not atom.flags & HELD or isinstance(head, Held | Applied) else None

    return ring.rewrite(form, rule, faithful=True)
