"""Array algebra for formulas that mix index and matrix notation, over sizes that are not known in advance.

An `Array` is a term whose leading axes are free index letters and whose other axes are its own. Sizes are unified
as operations demand, so a term may be faulty until `settled` has rebuilt it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from string import ascii_letters
from typing import Any

from ...terms import Dim, Slice, Term, build, dim, subterms
from .syntax import Node

EXAMPLE = "example"  # the letter of a value that is said of any one example


class Misfit(Exception):
    """Shapes that do not fit. `stated` says that it is the author's own shapes that clash, in the product `at`."""

    def __init__(self, reason: str, at: Node | None = None, stated: bool = False) -> None:
        super().__init__(reason)
        self.at, self.stated = at, stated


class Sizes:
    """A union-find over sizes. Two that the author stated under different names never unify."""

    def __init__(self) -> None:
        self.parent: dict[str, str] = {}
        self.stated: set[str] = set()

    def fresh(self) -> str:
        return self.named(f"_{len(self.parent)}")

    def named(self, name: str, stated: bool = False) -> str:
        self.parent.setdefault(name, name)
        if stated and self.find(name) not in self.stated:
            root = self.find(name)
            self.parent[root] = self.parent[name] = name
            self.stated.add(name)
        return name

    def find(self, size: str) -> str:
        while self.parent[size] != size:
            size = self.parent[size]
        return size

    def may_match(self, a: str, b: str) -> bool:
        roots = {self.find(a), self.find(b)}
        return len(roots) == 1 or not roots <= self.stated

    def unify(self, a: str, b: str) -> None:
        if not self.may_match(a, b):
            raise Misfit(f"a size {self.find(a)} meets a size {self.find(b)}")
        kept, merged = sorted((self.find(a), self.find(b)), key=lambda s: (s not in self.stated, s.startswith("_")))
        self.parent[merged] = kept

    def spelling(self, taken: set[str]) -> dict[str, Dim]:
        """A dim for each size: the author's name where there is one, and none of the names that are taken."""
        spare = (name for n in range(len(self.parent) + 9) for letter in "npqr" if (name := letter + str(n or "")))
        dims: dict[str, Dim] = {}
        for root in dict.fromkeys(map(self.find, self.parent)):
            name = f"n{root}" if root[0].isdigit() else root
            if root.startswith("_"):
                name = next(name for name in spare if name not in taken and name not in self.parent)
            dims[root] = dim(name + "_" * (name in taken))
        return {size: dims[self.find(size)] for size in self.parent}


def settled(
    roots: Sequence[Term], dims: dict[str, Dim], changes: dict[Term, dict[str, object]], rebuilt: dict[Term, Term]
) -> list[Term]:
    """The terms with their final dims, and with `changes` to their parameters. `rebuilt` remembers them."""
    for term in subterms(*roots):
        if term not in rebuilt:
            params: dict[str, object] = {
                key: dims[str(term.params[key])] for key in ("dim", "size") if key in term.params
            }
            if "shape" in term.params:
                params["shape"] = tuple(dims[str(size)] for size in term.params["shape"])
            rebuilt[term] = term.with_args(*(rebuilt[arg] for arg in term.args), **params, **changes.get(term, {}))
    return [rebuilt[root] for root in roots]


@dataclass(frozen=True, eq=False)
class Array:
    term: Term
    sizes: tuple[str, ...] = ()  # of all its axes
    letters: tuple[str, ...] = ()
    row: bool = False  # a vector that lies on its side

    @property
    def own(self) -> tuple[str, ...]:
        return self.sizes[len(self.letters) :]

    @property
    def rank(self) -> int:
        return len(self.sizes) - len(self.letters)

    def size(self, letter: str) -> str:
        return self.sizes[self.letters.index(letter)]

    def labels(self, own: Sequence[str]) -> list[str]:
        return [*self.letters, *own]

    def mapped(self, op: str, **params: Any) -> "Array":
        return replace(self, term=build(op, self.term, **params))


OWN = ("#0", "#1", "#2", "#3", "#4", "#5", "#6", "#7")  # labels for own axes, which no index letter can equal
Labelled = tuple[Array, Sequence[str]]  # with a label for each of its own axes


class Algebra:
    def __init__(self) -> None:
        self.sizes = Sizes()

    def size_of_labels(self, operands: Sequence[Labelled]) -> dict[str, str]:
        sizes: dict[str, str] = {}
        for array, own in operands:
            for label, size in zip(array.labels(own), array.sizes):
                self.sizes.unify(sizes.setdefault(label, size), size)
        return sizes

    def contract(self, operands: Sequence[Labelled], own: Sequence[str], summed: Sequence[str] = ()) -> Array:
        """The product of the operands, summed over `summed` and over the own labels that the result lacks."""
        sizes = self.size_of_labels(operands)
        letters = tuple(label for label in sizes if label not in (*own, *summed, *OWN))
        inputs, output = [array.labels(labels) for array, labels in operands], [*letters, *own]
        return Array(_einsum(inputs, output, [a.term for a, _ in operands]), tuple(sizes[x] for x in output), letters)

    def entrywise(self, op: str, *operands: Labelled) -> Array:
        sizes = self.size_of_labels(operands)
        letters = tuple(label for label in sizes if label not in OWN)
        output = [*letters, *sorted(label for label in sizes if label in OWN)]
        terms = [_aligned(array.term, array.labels(own), output) for array, own in operands]
        row = next((array.row for array, _ in operands if array.rank == 1), False)
        return Array(build(op, *terms), tuple(sizes[label] for label in output), letters, row)

    def scaled(self, op: str, a: Array, b: Array) -> Array:
        """Entry by entry, for operands of one rank or of which one is a number."""
        if not (a.sizes and b.sizes):
            wider = a if a.sizes else b
            return Array(build(op, a.term, b.term), wider.sizes, wider.letters, wider.row)
        return self.entrywise(op, (a, OWN[: a.rank]), (b, OWN[: b.rank]))

    def matmul(self, a: Array, b: Array) -> Array:
        left, right = OWN[:2][-a.rank :], OWN[1:3][: b.rank]
        product = self.contract([(a, left), (b, right)], [*left[:-1], *right[1:]])
        term = product.term if product.letters else a.term @ b.term
        return replace(product, term=term, row=a.rank == 1)

    def outer(self, a: Array, b: Array) -> Array:
        product = self.contract([(a, OWN[:1]), (b, OWN[1:2])], OWN[:2])
        return product if product.letters else replace(product, term=build("outer", a.term, b.term))

    def transposed(self, a: Array) -> Array:
        return self.contract([(a, OWN[:2])], OWN[1::-1]) if a.rank == 2 else replace(a, row=not a.row)

    def total(self, a: Array, letters: Sequence[str] = (), axes: Sequence[int] = ()) -> Array:
        """The sum over some letters and some own axes."""
        kept = [label for axis, label in enumerate(OWN[: a.rank]) if axis not in axes]
        return replace(self.contract([(a, OWN[: a.rank])], kept, letters), row=axes[0] == 0 if axes else a.row)

    def picked(self, a: Array, letters: dict[int, str]) -> Array:
        """With index letters on some own axes."""
        labels = [letters.get(axis, label) for axis, label in enumerate(OWN[: a.rank])]
        return replace(self.contract([(a, labels)], [label for label in labels if label in OWN]), row=a.row)

    def relettered(self, a: Array, letters: dict[str, str]) -> Array:
        if letters.keys().isdisjoint(a.letters):
            return a
        return self.picked(replace(a, letters=tuple(letters.get(letter, letter) for letter in a.letters)), {})

    def stacked(self, a: Array, letters: Sequence[str]) -> Array:
        """With some letters as its first own axes."""
        return self.contract([(a, OWN[: a.rank])], [*letters, *OWN[: a.rank]])

    def identity(self, letters: tuple[str, ...] = ()) -> Array:
        size = self.sizes.fresh()
        return self.picked(Array(build("eye", size=dim(size)), (size, size)), dict(enumerate(letters)))

    def ones(self, sizes: tuple[str, ...], letters: tuple[str, ...] = ()) -> Array:
        return Array(build("ones", shape=tuple(map(dim, sizes))), sizes, letters)


def _einsum(inputs: list[list[str]], output: list[str], terms: list[Term]) -> Term:
    """An einsum, in the plainest operation that says the same."""
    labels = inputs[0]
    if len(terms) == 1 and len(set(labels)) == len(labels):
        if labels == output:
            return terms[0]
        if len(labels) == 2 and labels[::-1] == output:
            return terms[0].T
        if [label for label in labels if label in output] == output:
            axes = tuple(axis for axis, label in enumerate(labels) if label not in output)
            return build("sum", terms[0], axis=(axes if axes[1:] else axes[0]) if output else None)
    letter = dict(zip(dict.fromkeys(label for labels in inputs for label in labels), ascii_letters[8:]))
    *operands, result = ("".join(letter[label] for label in labels) for labels in (*inputs, output))
    return build("einsum", *terms, spec=f"{','.join(operands)}->{result}")


def _aligned(term: Term, labels: list[str], output: list[str]) -> Term:
    """The term with its axes where broadcasting will put them in `output`."""
    if not labels:
        return term
    ordered = [label for label in output if label in labels]
    term, reach = _einsum([labels], ordered, [term]), output[output.index(ordered[0]) :]
    return (
        term if reach == ordered else build("index", term, key=tuple(Slice() if x in labels else None for x in reach))
    )
