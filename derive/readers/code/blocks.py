"""An array that is written a block at a time is the concatenation of its blocks, and reading one gives it back.

So an unrolled loop that keeps its steps in one buffer builds the same terms as one that keeps them apart.
"""

from itertools import accumulate

from ...terms import ONE, ZERO, Dim, Key, Slice, Term, build, squeezed
from ...terms.ops.structure import reshape
from ...terms.shapes import axis_of, replaced
from .linear import is_zero, unnamed
from .sizes import varies

Box = list[tuple[int, Dim, Dim]]  # an axis, and where the block starts and stops along it


def box_of(key: Key | None, shape: tuple[Dim, ...]) -> Box | None:
    """Where the key points, if it is made of positions and plain slices that fit. Positions come first."""
    if key is None or len(key) != len(shape):
        return None
    box = []
    for axis, (part, size) in enumerate(zip(key, shape)):
        ends = extent(part)
        if not ends or varies(ends[0] + ends[1]) or ends[0] is ends[1]:
            return None
        if not all(gap.nonnegative for gap in (ends[0], ends[1] - ends[0], size - ends[1])):
            return None
        box.append((axis, *ends))
    return sorted(box, key=lambda side: isinstance(key[side[0]], Slice))


def extent(part: object) -> tuple[Dim, Dim] | None:
    """Where a position, or a slice with both ends given, starts and stops."""
    if isinstance(part, Dim):
        return part, part + 1
    return (part.start, part.stop) if isinstance(part, Slice) and part.start and part.stop and not part.step else None


def in_blocks(term: Term) -> bool:
    return not term.fault and unnamed(term).op == "concat"


def _joined(parts: list[Term], axis: int) -> Term:
    flat = [piece for p in parts for piece in (p.args if p.op == "concat" and p.params["axis"] == axis else [p])]
    return flat[0] if len(flat) == 1 else build("concat", *flat, axis=axis)


def _cut(term: Term, axis: int, start: Dim, stop: Dim) -> Term:
    if start is ZERO and stop is term.shape[axis]:
        return term
    if is_zero(term):
        return build("zeros", shape=replaced(term.shape, axis, stop - start))
    if term.op == "reshape" and squeezed(term.shape) == (inner := term.args[0]).shape and term.shape[axis] is not ONE:
        part = _cut(inner, len(squeezed(term.shape[:axis])), start, stop)
        return reshape(part, replaced(term.shape, axis, stop - start))
    if in_blocks(term):
        pieces, along = unnamed(term).args, axis_of(unnamed(term).params["axis"], term.shape)
        if along != axis:
            return _joined([_cut(piece, axis, start, stop) for piece in pieces], along)
        edges = list(accumulate([piece.shape[axis] for piece in pieces], initial=ZERO))
        if all((a - b).nonnegative or (b - a).nonnegative for a in edges for b in (start, stop)):
            overlaps = [
                _cut(
                    piece,
                    axis,
                    start - a if (start - a).nonnegative else ZERO,
                    (b if (stop - b).nonnegative else stop) - a,
                )
                for piece, a, b in zip(pieces, edges, edges[1:])
                if not ((start - b).nonnegative or (a - stop).nonnegative)
            ]
            if overlaps:
                return _joined(overlaps, axis)
    return build("index", term, key=(*[Slice()] * axis, Slice(start, stop)))


def _dropped(term: Term, axes: list[int]) -> Term:
    """Without those axes, which have length 1."""
    if term.op == "concat" and (along := axis_of(term.params["axis"], term.shape)) not in axes:
        return _joined([_dropped(piece, axes) for piece in term.args], along - sum(a < along for a in axes))
    shape = tuple([size for a, size in enumerate(term.shape) if a not in axes])
    if is_zero(term):
        return build("zeros", shape=shape)
    return reshape(term.args[0] if term.op == "reshape" else term, shape)


def block(term: Term, key: Key, box: Box) -> Term:
    for side in box:
        term = _cut(term, *side)
    return _dropped(term, [axis for axis, part in enumerate(key) if isinstance(part, Dim)])


def with_block(term: Term, box: Box, value: Term) -> Term:
    if not box:
        return reshape(value, term.shape)
    (axis, start, stop), size = box[0], term.shape[box[0][0]]
    before, after = ([_cut(term, axis, a, b)] if a is not b else [] for a, b in ((ZERO, start), (stop, size)))
    return _joined([*before, with_block(_cut(term, axis, start, stop), box[1:], value), *after], axis)
