"""Inline SVG for the HTML page: the computation graph, and finite-difference error against step size."""

from collections import defaultdict
from collections.abc import Sequence
from html import escape
from itertools import groupby, pairwise
from math import ceil, floor, inf, log10
from statistics import fmean

from ..derivation.record import Node
from ..notation.breaking import width
from ..notation.mathml import mathml
from ..notation.plain import plain

MOST_NODES = 120  # a larger graph is no help as a picture
_RISE, _HEIGHT = 76, 28
Point = tuple[float, float]


def graph_svg(nodes: Sequence[Node]) -> str | None:
    if not 1 < len(nodes) <= MOST_NODES:
        return None
    widths = [max(36, 15 * width(node.symbol) + 14) for node in nodes]
    places, routes = _layout(nodes, widths)
    shapes = [_edge([places[stop] for stop in route], route[0] in nodes[user].pulled) for user, route in routes]
    for n, node in enumerate(nodes):
        x, y = places[n]
        frame = f'x="{x - widths[n] / 2:.0f}" y="{y - _HEIGHT / 2:.0f}" width="{widths[n]:.0f}" height="{_HEIGHT}"'
        symbol = f'<div style="font-size:15px;line-height:{_HEIGHT}px">{mathml(node.symbol)}</div>'
        shapes += [
            f'<rect {frame} rx="{14 if node.inputs else 3}" fill="Canvas" stroke="currentColor"/>',
            f"<foreignObject {frame}>{symbol}</foreignObject>",
            _label(x - 7, y + 28, plain(node.shape).replace(" ", ""), "end"),
        ]
    xs, ys = zip(*places.values())
    margin = max(*widths, *[14 * width(node.shape) for node in nodes]) / 2 + 20
    return _svg(
        min(xs) - margin, min(ys) - 20, max(xs) - min(xs) + 2 * margin, 56 - min(ys), "computation graph", shapes
    )


def _layout(nodes: Sequence[Node], widths: list[float]) -> tuple[dict[int, Point], list[tuple[int, list[int]]]]:
    """Layers, from the loss upwards: each node as late as its users allow, and above the middle of them.

    An edge has a stop of its own in each layer that it crosses, which keeps it clear of the nodes there.
    """
    layers = [0] * len(nodes)
    for n in reversed(range(len(nodes))):
        for source in nodes[n].inputs:
            layers[source] = max(layers[source], layers[n] + 1)
    rooms = [max(own / 2, 7 * width(node.shape)) + 18 for node, own in zip(nodes, widths)]
    below: defaultdict[int, list[int]] = defaultdict(list)
    routes = []
    for user, source in [(n, source) for n, node in enumerate(nodes) for source in node.inputs]:
        crossed = range(layers[source] - 1, layers[user], -1)
        routes.append((user, route := [source, *range(len(layers), len(layers) + len(crossed)), user]))
        layers, rooms = [*layers, *crossed], [*rooms, *[12] * len(crossed)]
        for upper, lower in pairwise(route):
            below[upper].append(lower)
    places: dict[int, Point] = {}
    for level, group in groupby(sorted(range(len(layers)), key=layers.__getitem__), layers.__getitem__):
        wanted = {n: fmean([places[lower][0] for lower in below[n]] or [0]) for n in group}
        edge, xs = -inf, {}
        for n in sorted(wanted, key=wanted.__getitem__):
            xs[n] = max(wanted[n], edge + rooms[n])
            edge = xs[n] + rooms[n]
        shift = fmean(wanted[n] - x for n, x in xs.items())
        places |= {n: (x + shift, -level * _RISE) for n, x in xs.items()}
    return places, routes


def _edge(stops: list[Point], pulled: bool) -> str:
    (x, y), *between, (u, v) = stops
    slant = max(-12, min(12, (stops[-2][0] - u) / 5))
    points = [(x, y + _HEIGHT / 2), *between, (u + slant, v - _HEIGHT / 2)]

    def path(aside: int) -> str:
        curves = [
            f"C{a + aside:.0f},{b + 26:.0f} {c + aside:.0f},{d - 26:.0f} {c + aside:.0f},{d:.0f}"
            for (a, b), (c, d) in pairwise(points)
        ]
        return f'<path fill="none" d="M{x + aside:.0f},{points[0][1]:.0f} {" ".join(curves)}"'

    back = f'{path(7)} stroke="var(--back)" stroke-dasharray="4 3" marker-start="url(#back)"/>' if pulled else ""
    return f'{path(0)} stroke="gray" marker-end="url(#forth)"/>{back}'


def curve_svg(points: Sequence[tuple[float, float]]) -> str:
    """Relative error against step size, both on logarithmic scales."""
    logs = [(log10(step), log10(min(max(error, 1e-17), 1e3))) for step, error in points]
    low, high = floor(min(x for x, _ in logs)), ceil(max(x for x, _ in logs))
    bottom, top = -16, 4 * max(0, ceil(max(y for _, y in logs) / 4))

    def at(x: float, y: float) -> Point:
        return round(300 * (x - low) / max(1, high - low), 1), round(130 * (top - max(y, bottom)) / (top - bottom), 1)

    shapes = [_label(150, 164, "step h"), f'<g transform="rotate(-90)">{_label(-65, -50, "relative gap")}</g>']
    for y in range(bottom, top + 1, 4):
        shapes += [
            f'<path d="M0,{at(low, y)[1]} h300" stroke="var(--faint)"/>',
            _label(-22, at(low, y)[1] + 4, f"1e{y}"),
        ]
    shapes += [_label(at(x, bottom)[0], 146, f"1e{x}") for x in range(high, low - 1, -2)]
    dots = [at(x, y) for x, y in logs]
    shapes.append(f'<polyline points="{" ".join(f"{x},{y}" for x, y in dots)}" fill="none" stroke="var(--back)"/>')
    shapes += [f'<circle cx="{x}" cy="{y}" r="2.5" fill="var(--back)"/>' for x, y in dots]
    return _svg(-64, -10, 384, 180, "error against step size", shapes)


def _label(x: float, y: float, text: str, anchor: str = "middle") -> str:
    halo = 'stroke="Canvas" stroke-width="4" paint-order="stroke"'
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" {halo}>{escape(text)}</text>'


def _svg(x: float, y: float, across: float, down: float, name: str, shapes: list[str]) -> str:
    box = f'viewBox="{x:.0f} {y:.0f} {across:.0f} {down:.0f}" width="{across:.0f}" height="{down:.0f}"'
    return f'<svg {box} role="img" aria-label="{name}">{"".join(shapes)}</svg>'


ARROWS = '<svg width="0" height="0" style="position:absolute">{}</svg>\n'.format(
    "".join(
        f'<marker id="{name}" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="7" markerHeight="7" '
        f'orient="auto-start-reverse"><path d="M0,0 8,4 0,8" fill="{colour}"/></marker>'
        for name, colour in (("forth", "gray"), ("back", "var(--back)"))
    )
)
