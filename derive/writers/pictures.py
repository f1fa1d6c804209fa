"""Inline SVG for the HTML page: the computation graph, and finite-difference error against step size."""

from collections.abc import Sequence
from html import escape
from math import ceil, floor, log10

from ..derivation.record import Node
from ..notation.breaking import width
from ..notation.mathml import mathml
from ..notation.plain import plain

MOST_NODES = 120  # a larger graph is no help as a picture
_RISE, _HEIGHT = 76, 28
Point = tuple[float, float]


def graph_svg(nodes: Sequence[Node]) -> str | None:
    """Layers from the top down. Each node sits as late as its users allow, near the middle of them."""
    if not 1 < len(nodes) <= MOST_NODES:
        return None
    users: list[list[int]] = [[] for _ in nodes]
    depths = [0] * len(nodes)  # layers below the node
    for n in reversed(range(len(nodes))):
        for source in nodes[n].inputs:
            users[source].append(n)
            depths[source] = max(depths[source], depths[n] + 1)
    widths = [max(36, 16 * width(node.symbol) + 14) for node in nodes]
    places: dict[int, Point] = {}
    for depth in range(max(depths) + 1):
        layer = [n for n in range(len(nodes)) if depths[n] == depth]
        wanted = {n: sum(places[user][0] for user in users[n]) / max(1, len(users[n])) for n in layer}
        lines = [
            x
            for n in range(len(nodes))
            if depths[n] > depth
            for u in users[n]
            if depths[u] < depth
            for x in [places[u][0]]
        ]
        edge, xs = -1e9, {}
        for n in sorted(layer, key=wanted.__getitem__):
            room = max(widths[n], 8 * width(nodes[n].shape) + 24) / 2 + 22
            xs[n] = max(wanted[n], edge + room)
            edge = xs[n] + room
        shift = sum(wanted[n] - xs[n] for n in layer) / len(layer) + 30 * (-1) ** depth * bool(lines)
        places |= {n: (xs[n] + shift, (max(depths) - depth) * _RISE) for n in layer}
    shapes = [
        _edge(places[source], places[n], source in node.pulled)
        for n, node in enumerate(nodes)
        for source in node.inputs
    ]
    for n, node in enumerate(nodes):
        x, y = places[n]
        frame = f'x="{x - widths[n] / 2:.0f}" y="{y - _HEIGHT / 2:.0f}" width="{widths[n]:.0f}" height="{_HEIGHT}"'
        shapes += [
            f'<rect {frame} rx="{14 if node.inputs else 3}" fill="Canvas" stroke="currentColor"/>',
            f'<foreignObject {frame}><div style="font-size:15px;line-height:{_HEIGHT}px">{mathml(node.symbol)}</div></foreignObject>',
            _label(x, y + 28, plain(node.shape), halo=True),
        ]
    left, right = (
        extreme(x + sign * (widths[n] / 2 + 60) for n, (x, _) in places.items())
        for extreme, sign in ((min, -1), (max, 1))
    )
    return _svg(left, -20, right - left, max(depths) * _RISE + 56, "computation graph", shapes)


def _edge(start: Point, end: Point, pulled: bool) -> str:
    (x, y), (u, v) = start, end
    y, v = y + _HEIGHT / 2, v - _HEIGHT / 2
    u += max(-12, min(12, (x - u) / 6))
    bow = 0 if v - y < _RISE else 55 if x >= u else -55  # round the layers that it skips

    def path(aside: int) -> str:
        bends = f"{x + bow + aside:.0f},{y + 30:.0f} {u + bow + aside + (x - u) / 3:.0f},{v - 26:.0f}"
        return f'<path fill="none" d="M{x + aside:.0f},{y:.0f} C{bends} {u + aside:.0f},{v:.0f}"'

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


def _label(x: float, y: float, text: str, halo: bool = False) -> str:
    outline = ' stroke="Canvas" stroke-width="5" paint-order="stroke"' * halo
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="middle"{outline}>{escape(text)}</text>'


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
