"""From a point at which a claim fails to one that can be checked by hand: least sizes, then round numbers."""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from .comparison import Comparison
from .points import Point, Style
from .trial import Trial

_ROUND = [Style(1.0, 1.0, whole=True), Style(1.0, whole=True), Style(2.0, whole=True), Style(1.5, 1.5, whole=True)]
_MOST_DIMS = 8  # that are shrunk one at a time

Screen = Callable[[Point], Comparison | None]  # how the claim fails at a point, if it still does


def smallest(trial: Trial, point: Point, screen: Screen) -> Point:
    """A typical point, not yet a round one, of the least sizes that are found to fail."""

    def shrinks_to(sizes: dict[str, int]) -> bool:
        nonlocal point
        candidates = [point.with_values(point.values, sizes), trial.bench.point(sizes, point.style, 1)]
        found = next(filter(screen, candidates), None)
        point = found or point
        return found is not None

    least = trial.survey.sizes([1])
    if point.sizes == least or shrinks_to(least):
        return point
    if len(least) > _MOST_DIMS:
        shrinks_to({name: min(size, 2) for name, size in point.sizes.items()})
    for name in list(least)[:_MOST_DIMS]:
        sizes = dict(point.sizes)
        lengths = range(least[name], sizes[name])
        if sizes | {name: least[name]} == least:
            lengths = lengths[1:]
        any(shrinks_to(sizes | {name: length}) for length in [*lengths[:4], *lengths[4:][-4:]])
    return point


def roundest(trial: Trial, point: Point, screen: Screen) -> Iterator[Point]:
    """Failing points of the same sizes: whole numbers with the plainest gap first, then more and more digits."""
    found: list[tuple[float, Point]] = []
    for draw, style in enumerate(_ROUND * 2):
        candidate = trial.bench.point(dict(point.sizes), style, draw)
        if comparison := screen(candidate):
            left, right = map(float, comparison.sides)
            found.append((abs(left - right) / (0.1 + abs(left) + abs(right)), candidate))
            if not found[-1][0] < 0.03 or len(found) == 3:
                break
    if found:
        yield max(found, key=lambda pair: pair[0])[1]
    yield from islice(filter(screen, _roundings(point)), 2)
    yield point


def _roundings(point: Point) -> Iterator[Point]:
    for digits in (0, 1, 2, 3, 4, 6, 9):
        for rounded in (lambda x: np.copysign(np.ceil(abs(x)), x), np.round):
            values = {name: np.asarray(rounded(x * 10**digits) / 10**digits) for name, x in point.values.items()}
            yield point.with_values(values)
