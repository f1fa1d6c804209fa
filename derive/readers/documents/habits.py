"""What a document's letters do, learnt from all of its formulas: which are indices, layers, sizes or functions."""

import re
from collections import Counter
from collections.abc import Iterator

from .statements import Chain, StatedShape
from .syntax import Node, Step
from .vocabulary import COUNTS, WEIGHTS


def summed_letters(total: Node) -> str:
    """The letters that a ∑ runs over."""
    lower = "".join(script.text for script in total.args[1:] if script.kind == "sub")
    found = re.findall(r"(?:^|,)([^\W\d_]{1,3}?'?)(?=$|[,=<≤≠∈:])", lower)
    return "".join(dict.fromkeys("".join(found).replace("'", "")))


def applications(node: Node) -> Iterator[tuple[Node, Node]]:
    """Each symbol that a bracket follows directly, with that bracket."""
    if node.kind == "product":
        for sign, symbol, after in zip(node.text[1:], node.args, node.args[1:]):
            bracket = after.args[0] if after.kind == "scripted" else after
            if sign == " " and symbol.kind == "symbol" and bracket.kind == "bracket" and bracket.text in "([":
                yield symbol, bracket


def _scripts(symbol: Node, kind: str) -> list[str]:
    return [script.text for script in symbol.args if script.kind == kind]


class Habits:
    def __init__(self, chains: list[Chain], shapes: list[StatedShape]) -> None:
        nodes = [node for chain in chains for side in chain.sides for node in side.parts]
        symbols = [node for node in nodes if node.kind == "symbol"]
        sums = [node for node in nodes if node.kind in ("sum", "prod")]
        heads = [chain.sides[0] for chain in chains]
        plain = [chain for chain in chains if not any(side.has("dots", "matrix") for side in chain.sides)]
        forward = [chain for chain in plain if not any(side.has("derivative") for side in chain.sides)]

        self.summed = Counter(letter for total in sums for letter in summed_letters(total))
        self.steps = {kind: self._step_letters(plain, kind) for kind in ("sub", "sup")}
        self.steps["sup"] |= set("lLt")
        self.indices = (set("ijk") | set(self.summed)) - self.steps["sub"]
        rows = [
            sub
            for s in symbols
            if s.text not in WEIGHTS
            for sub in _scripts(s, "sub")
            if re.fullmatch("[a-z],?[a-z]", sub)
        ]
        for row in [row for row in rows if row != "in"] * 2:  # what stands beside an index is one too
            self.indices |= set(row) - {","} - self.steps["sub"] if self.indices & set(row) else set()
        self.named_subscripts = self._named_subscripts(symbols)
        self.indexed = {(s.text, len(sub)) for s in symbols for sub in self._plain_indices(s)}
        self.defined = {head.text for head in heads if head.kind == "symbol"}
        self.values = self.defined | {s.text for chain in forward for s in chain.sides[-1].parts if s.kind == "symbol"}

        self.layered = {s.text for s in symbols if {"1", "l", "L", "l-1", "l+1"} & set(_scripts(s, "sup"))} - {"e"}
        squares = {s.text for s in heads if s.kind == "symbol" and "2" in _scripts(s, "sup")}
        variables = [node.args[1] for node in nodes if node.kind == "derivative" and node.args[1:]]
        squares |= {s.text for s in variables if s.kind == "symbol" and "2" in _scripts(s, "sup")}
        self.lookalikes = {s.text for s in variables if s.kind == "symbol"} & set("CEℓl")  # of a loss
        self.variances = (squares & set("σs")) - self.layered
        self.layered |= squares & set("azhwWbδ")
        self.numbered = {base for chain in forward for base in self._numbered(chain)}

        calls = [pair for node in nodes for pair in applications(node)]
        self.functions = {symbol.text for symbol, _ in calls if any("'" in text for text in _scripts(symbol, "sup"))}
        self.functions |= {s.text for head in heads if len(head.args) == 2 for s, _ in applications(head)}
        pairs = [head.args for head in heads if head.kind == "product" and len(head.args) == 2]
        self.after_delta = {second.text for first, second in pairs if first.text == "δ" and not first.args}
        if len(self.after_delta) > 1:
            self.after_delta = self.values
        self.differentials = any(self._is_differential(chain) for chain in chains)

        measures = [node.args[1] for node in nodes if node.kind == "fraction"]
        measures += [node.args[0] for node in nodes if node.kind == "sqrt"]
        measures += [
            arg for node in nodes if node.kind == "product" for s, arg in zip(node.text, node.args) if s == "/"
        ]
        factors = [f for node in measures for f in (node.args if node.kind == "product" else [node])]
        self.counts = {f.text for f in factors if f.kind == "symbol" and not f.bold} & (COUNTS | {"C", "h"})
        self.transposes = any(s.kind == "sup" and re.search("[T⊤]$", s.text) for s in nodes) or bool(shapes)

    def _plain_indices(self, symbol: Node) -> list[str]:
        subscripts = [sub.replace(",", "") for sub in _scripts(symbol, "sub")]
        return [sub for sub in subscripts if sub and set(sub) <= self.indices]

    def _numbered(self, chain: Chain) -> set[str]:
        """Symbols such as `W_1`, whose digit makes a name of its own and does not pick an entry."""
        if chain.sides[-1].kind == "number" or _is_update(chain):
            return set()
        symbols = [node for side in chain.sides for node in side.parts if node.kind == "symbol"]
        found = {(s.text, sub) for s in symbols for sub in _scripts(s, "sub") if sub[:1].isdigit()}
        counts = Counter(base for base, _ in found)
        return {
            base
            for base in counts
            if (base, 1) not in self.indexed or counts[base] > 1 or base in "wWb" or chain.sides[0].text == base
        }

    def _step_letters(self, chains: list[Chain], kind: str) -> set[str]:
        """Letters that count layers or times: those written with an offset, as in `t-1`."""
        found = Counter(
            step.letter
            for chain in chains
            for side in chain.sides
            for symbol in side.parts
            if symbol.kind == "symbol" and symbol.text != "e"
            for script in _scripts(symbol, kind)
            if (step := Step.parse(script.strip("()[]⟨⟩<>T⊤"))) and step.letter and step.offset
        )
        rivals = "ijk" if kind == "sub" else "i"
        return {
            letter
            for letter in found
            if letter not in rivals or found[letter] > 2 * self.summed[letter] * (kind == "sub")
        }

    @staticmethod
    def _named_subscripts(symbols: list[Node]) -> set[tuple[str, str]]:
        """Subscripts that look like indices and are not: the k of `d_k`, the i of an LSTM's `W_i`."""
        written = {(symbol.text, sub) for symbol in symbols for sub in _scripts(symbol, "sub")}
        named = {("d", "k"), ("d", "v"), ("d", "h")}
        for base, sub in written:
            for letter, siblings in (("i", "fo"), ("k", "qv"), ("c", "fo")):
                if letter in sub and all((base, sub.replace(letter, other)) in written for other in siblings):
                    named.add((base, sub))
        return named

    @staticmethod
    def _is_differential(chain: Chain) -> bool:
        """`df = tr(Aᵀ dX)`: in such a document `dX` is a small change of X."""
        symbols = [[node.text for node in side.parts if node.kind == "symbol"] for side in chain.sides]
        traced = any({"d", "tr"} <= {text.lower() for text in side} for side in symbols)
        return traced or any(
            len(side.args) == 2 and s.text == "d" for side in chain.sides for s, _ in applications(side)
        )


def _is_update(chain: Chain) -> bool:
    return chain.assigns or any(node == chain.sides[0] for side in chain.sides[1:] for node in side.parts)
