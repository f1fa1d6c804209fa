"""What some terms are made of, and so at which points they can be tried."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import cycle
from math import prod

from ..terms import Dim, Function, Shape, Term, size_of, subterms
from ..terms.ops.linear import einsum_labels
from .graph import KINKED, Node, below, is_whole_power
from .points import CALM, DOMINANT, PLAIN, POSITIVE, SMALL

DEEP = 50  # operations on one path, past which a gradient is likely to vanish or explode at a plain point
LONG = 8  # a literal axis that is longer is folded if it can be
_INVERTING = frozenset(["inv", "det", "cholesky"])
_SIZED = frozenset(["size", "slice", "windows", "pad", "variable"])  # may use a dim that no shape shows
_SINGULAR = KINKED - {"max"} | {"div", "log", "inv", "cholesky"}


class Survey:
    def __init__(self, *roots: Node) -> None:
        self.nodes = list(below(*roots))
        self.styles = [PLAIN, PLAIN, POSITIVE, SMALL]  # the likeliest to give a sharp comparison comes first
        self.is_deep = any(root.height > DEEP for root in roots)
        if self.is_deep:
            self.styles = [CALM, SMALL, PLAIN]
        elif any(node.op in _INVERTING for node in self.nodes):
            self.styles[0] = DOMINANT
        self.order = max([root.order for root in roots], default=0)
        self.may_kink = any(root.may_kink for root in roots)
        self.shapes = {node.term.shape for node in self.nodes}
        dims = {dim for shape in self.shapes for dim in shape}
        for node in self.nodes:
            if node.op in _SIZED and (node.args or node.op == "size" or node.term.params["below"]):
                dims.update(_dims_in(node.term.params.values()))
        self.names = sorted({name for dim in dims for name in dim.names})
        self.long = sorted([dim for dim in dims if (dim.literal or 0) > LONG], key=str)
        self.foldable = [str(dim) for dim in self.long if dim not in self.rigid]

    def sizes(self, pattern: Iterable[int]) -> dict[str, int]:
        """The dims take the lengths of `pattern` in turn."""
        lengths = cycle(pattern)
        named = {name: next(lengths) for name in self.names}
        return named | {name: min(max(next(lengths), 2), LONG) for name in self.foldable}

    def largest(self, sizes: Mapping[str, int]) -> int:
        """The number of entries of the largest array."""
        return max([prod([sizes.get(str(d)) or d.at(sizes) for d in shape]) for shape in self.shapes], default=1)

    @cached_property
    def variables(self) -> list[Term]:
        return [node.term for node in self.nodes if node.op == "variable"]

    @cached_property
    def functions(self) -> list[Function]:
        return list(dict.fromkeys(node.term.params["function"] for node in self.nodes if node.op == "apply"))

    @cached_property
    def literals(self) -> list[int]:
        """The whole numbers and the literal lengths, which may mark a size at which something changes."""
        numbers = [abs(node.term.params["value"]) for node in self.nodes if node.op == "number"]
        lengths = [dim.at(dict.fromkeys(dim.names, 1)) for shape in self.shapes for dim in shape]
        return sorted({int(number) for number in numbers + lengths if number == int(number)})

    @cached_property
    def rigid(self) -> set[Dim]:
        """The dims along which something tells one position from another, so that they cannot be folded."""
        counted = {id(arg) for n in self.nodes for k, arg in enumerate(n.args) if n.op != "gather" or not k}
        return {dim for node in self.nodes if node.op != "arange" or id(node) in counted for dim in _rigid_dims(node)}

    @cached_property
    def guarded(self) -> list[Node]:
        """The operations that jump or fail at some value, and all that leads to them."""
        guarded: set[Node] = set()
        for node in reversed(self.nodes):
            if node in guarded:
                guarded.update(node.args)
            elif node.op in _SINGULAR and not is_whole_power(node.term):
                guarded.update(node.args[1:] if node.op == "div" else [node, *node.args])
        return [node for node in self.nodes if node in guarded]


def _dims_in(values: Iterable[object]) -> Iterator[Dim]:
    for value in values:
        if isinstance(value, Dim):
            yield value
        elif isinstance(value, tuple):
            yield from _dims_in(value)


def _strides(shape: Shape, dim: Dim) -> list[Dim]:
    return [size_of(shape[axis + 1 :]) for axis, size in enumerate(shape) if size is dim]


def _rigid_dims(node: Node) -> Iterable[Dim]:
    term, shape = node.term, node.term.shape
    source = term.args[0].shape if term.args else shape
    match node.op:
        case "eye" | "arange":
            return shape
        case "inv" | "det" | "cholesky":
            return source[-1:]
        case "variable":
            return shape[-1:] if term.params["kind"] == "PosDef" else ()
        case "jacobian":
            return [dim for dim in term.args[1].shape if dim in source]
        case "gt" | "ge" | "eq":
            return [dim for dim in shape if shape.count(dim) > 1]
        case "reshape":
            return [dim for dim in source + shape if _strides(source, dim) != _strides(shape, dim)]
        case "slice" | "concat" | "windows" | "cumsum":
            axis = (term.params["axis"] or 0) % len(source)
            return [shape[axis], *shape[len(source) :], *[arg.shape[axis] for arg in term.args]]
        case "pad":
            return [dim for old, new in zip(source, shape) if old is not new for dim in (old, new)]
        case "einsum":
            inputs, _ = einsum_labels(term.params["spec"], tuple([arg.rank for arg in term.args]))
            return [d for text, arg in zip(inputs, term.args) for c, d in zip(text, arg.shape) if text.count(c) > 1]
        case "gather" | "one_hot":
            return _rigid_labels(*((source, term.args[1:]) if node.op == "gather" else (shape[-1:], term.args)))
    return ()


def _rigid_labels(axes: Shape, arrays: Iterable[Term]) -> Iterator[Dim]:
    """Labels leave an axis free if they range over just that axis, and no other array's do."""
    ranges = [[t.params.get("below", t.params.get("size")) for t in subterms(a) if not t.args] for a in arrays]
    for dim, own in zip(axes, ranges):
        if own != [dim] or ranges.count(own) > 1:
            yield from _dims_in([dim, *own])
