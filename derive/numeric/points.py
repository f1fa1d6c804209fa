"""Points: sizes, and a value of the right type for each declared name and function.

A random value depends on the point's key and on its own name alone, so claims can share a point in any order.

A long literal axis may be *folded*: only its first few entries are held, and the last of those stands for all
the rest. That is a true point of the full size, on which a sum is a weighted sum.
"""

from __future__ import annotations

from collections.abc import Mapping
from hashlib import shake_128
from math import prod
from typing import NamedTuple

import numpy as np

from ..terms import Dim, Function, Shape, Term
from .arithmetic import Arithmetic, Array

DISCRETE = ("Binary", "OneHot", "Index")


class Style(NamedTuple):
    """How real entries are drawn: uniformly within `spread` of `centre`."""

    spread: float = 1.5
    centre: float = 0.0
    whole: bool = False  # round numbers, for a counterexample
    calm: bool = False  # orthogonal matrices and small vectors, which carry a gradient through many layers


PLAIN, CALM, SMALL, WIDE = Style(), Style(calm=True), Style(0.1), Style(12.0)
POSITIVE, NEGATIVE = Style(0.7, 0.9), Style(0.7, -0.9)


class Wave(NamedTuple):
    """The smooth function `level + Σ a sin(b x + c)`, with one (a, b, c) for each part."""

    level: float
    parts: tuple[tuple[float, float, float], ...]

    def derivative(self, order: int, x: Array, math: Arithmetic) -> Array:
        total = math.lift([0 if order else self.level])
        for a, b, c in math.lift(self.parts):
            phase = (math.cos if order % 2 else math.sin)(b * x + c)
            total = math.add(total, (a if order % 4 < 2 else -a) * b**order * phase)
        return total

    def __str__(self) -> str:
        def times(factor: float) -> str:
            return "" if factor == 1 else f"{factor:.15g} * "

        parts = [f"{times(a)}sin({times(b)}x{f' + {c:g}' if c else ''})" for a, b, c in self.parts]
        return " + ".join([f"{self.level:.15g}"] * bool(self.level) + parts)


class Point:
    """`sizes` holds the named dims and, under the digits of its length, how much of a folded axis is held."""

    def __init__(
        self, key: str, sizes: Mapping[str, int], style: Style, values: Mapping[Term, Array] | None = None
    ) -> None:
        self.key, self.sizes, self.style = key, sizes, style
        self.values: dict[Term, Array] = dict(values or {})
        self.folded = any(map(str.isdigit, sizes))
        self._shapes: dict[Shape, tuple[int, ...]] = {}
        self._namesakes: dict[str | None, list[Term | Function]] = {}

    def with_values(self, values: Mapping[Term, Array], sizes: Mapping[str, int] | None = None) -> Point:
        """The same functions, with other values: the nearest that are of the right shape and type."""
        point = Point(self.key, sizes or self.sizes, self.style)
        for variable, value in values.items():
            positions = [np.arange(n) % max(old, 1) for n, old in zip(point.shape(variable.shape), value.shape)]
            if value.size:
                point.values[variable] = point._typed(variable, value[np.ix_(*positions)])
        return point

    def length(self, dim: Dim) -> int:
        return dim.at(self.sizes) if dim.literal is None else self.sizes.get(str(dim), dim.literal)

    def shape(self, shape: Shape) -> tuple[int, ...]:
        if (known := self._shapes.get(shape)) is None:
            known = self._shapes[shape] = tuple(map(self.length, shape))
        return known

    def counts(self, shape: Shape) -> Array:
        """How many entries of the full shape each entry that is held stands for."""
        counts = np.ones(self.shape(shape))
        for axis, dim in enumerate(shape):
            if dim.literal:
                np.moveaxis(counts, axis, 0)[-1] *= dim.literal - self.length(dim) + 1
        return counts

    def noise(self, owner: Term | Function, purpose: str, shape: tuple[int, ...]) -> Array:
        """Uniform on (-1, 1)."""
        namesakes = self._namesakes.setdefault(owner.name, [])
        if owner not in namesakes:
            namesakes.append(owner)
        stream = shake_128(f"{self.key} {purpose} {owner.name} {namesakes.index(owner)}".encode())
        return np.asarray(np.frombuffer(stream.digest(4 * prod(shape)), "<i4").reshape(shape) * 2.0**-31)

    def value(self, variable: Term) -> Array:
        if (known := self.values.get(variable)) is None:
            known = self.values[variable] = np.asarray(self._draw(variable))
        return known

    def wave(self, function: Function) -> Wave:
        if self.style.whole:
            level, amplitude = {"Real": (0.0, 1.0), "Positive": (2.0, 1.0), "Unit": (0.5, 0.25)}[function.into]
            return Wave(level, ((amplitude, 1.0, float(self.noise(function, "wave", ()) > 0)),))
        u = self.noise(function, "wave", (7,)).tolist()
        spread = self.style.spread
        scale = spread if spread < 0.5 else 1 if function.into == "Unit" else round(2 * spread + 1)
        level = {"Real": scale * round(u[6] / 2, 2), "Positive": scale / 2, "Unit": abs((u[6] > 0) - scale / 2)}
        parts = [(0.33 + u[0] / 50, 1 + u[1] / 3, 3 + 2 * u[2]), (0.12 + u[3] / 50, 2 + u[4] / 3, 3 + 2 * u[5])]
        rounded = tuple((round(scale * round(a, 2), 9), round(b, 2), round(c, 2)) for a, b, c in parts)
        return Wave(round(level[function.into], 9), rounded)

    def _labels(self, dim: Dim) -> int:
        """How many positions a label may take: the last of a folded axis is not one entry."""
        return self.length(dim) - (str(dim) in self.sizes and dim.literal is not None)

    def _draw(self, variable: Term) -> Array:
        kind, style = variable.params["kind"], self.style
        u = self.noise(variable, "value", self.shape(variable.shape))
        if kind == "Index":
            return np.floor((u + 1) / 2 * self._labels(variable.params["below"]))
        if kind == "Unit":
            return np.round(2 + 1.4 * u) / 4 if style.whole else 0.5 + np.tanh(style.spread * u + style.centre) * 0.499
        x = style.spread * u + style.centre if style.centre else style.spread * u
        if style.whole:
            x = np.copysign(np.ceil(abs(x)), x)
        elif style.calm and kind == "Real":
            x = _orthogonal(x) if variable.rank == 2 and all(d.literal != 1 for d in variable.shape) else x / 50
        elif self.folded and kind in ("Real", "Symmetric"):
            x = x / np.sqrt(self.counts(variable.shape))  # so that a dot product stays near 1
        if kind == "Real":
            return x
        if kind in ("Positive", "Simplex"):
            x = abs(x) if style.whole else abs(x) + style.spread / 5
        elif kind == "PosDef":
            x = x @ x.mT + np.eye(x.shape[-1]) * (1 if style.whole else style.spread**2 / 4)
        return self._typed(variable, x)

    def _typed(self, variable: Term, x: Array) -> Array:
        """A value of the variable's type that is near `x`."""
        kind, axis = variable.params["kind"], sum_axis(variable)
        if kind == "Binary":
            return np.asarray(x > 0, float)
        if kind == "Index":
            return np.asarray(x % self._labels(variable.params["below"]))
        if kind == "OneHot":
            winners = x.take(range(self._labels(variable.shape[axis])), axis).argmax(axis)
            return np.moveaxis(np.eye(1 + winners.max(initial=0), x.shape[axis])[winners], -1, axis)
        if kind in ("Positive", "Unit", "Simplex"):
            x = np.where(x > 0, x, 1e-12)
            if kind == "Simplex":
                x = x / (x * self.counts((variable.shape[axis],)).reshape(-1, *[1] * ~axis)).sum(axis, keepdims=True)
            return np.where(x < 1, x, 1 - 1e-12) if kind == "Unit" else x
        if kind in ("Symmetric", "PosDef"):
            x = np.where(np.tri(x.shape[-1], dtype=bool), x, x.mT)
        if kind == "PosDef" and x.size and (least := np.linalg.eigvalsh(x).min()) <= 1e-9 * abs(x).max():
            x = x + np.eye(x.shape[-1]) * (np.ceil(1e-9 * abs(x).max() - least) + 1)
        return np.asarray(x)


def sum_axis(variable: Term) -> int:
    """The axis along which a Simplex or a OneHot sums to 1, counted from the end."""
    axis: int | None = variable.params["axis"]
    return -1 if axis is None else axis - variable.rank * (axis >= 0)


def _orthogonal(x: Array) -> Array:
    if not x.size:
        return x
    left, _, right = np.linalg.svd(x, full_matrices=False)
    return np.asarray(left @ right) * (max(x.shape) / min(x.shape)) ** 0.25
