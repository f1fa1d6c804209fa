"""One edge of the graph: how a defined value moves with one of the names that it is written in.

The other names are replaced by stand-ins, so the derivative is the partial one, and the work for an edge does not
depend on the rest of the network.
"""

from functools import cached_property

from ..advice.workbench import Workbench, swapped
from ..notation.boxes import EQUALS, Box, joined, letter
from ..notation.indexed import Letters
from ..notation.matrix import term_box
from ..notation.symbols import Symbols
from ..prover.formula import Formula
from ..terms import OPS, Term, build, named, subterms, variable
from .checks import Checks, Underived
from .entries import entry
from .formulas import (
    NOUGHT, Positions, add, collapsed, entries_of, fresh, letters_of, multiply, pinned, renamed, rewritten, summed,
    upright,
)  # fmt: skip
from .numbers import agree
from .program import leaves, opened
from .record import Words, listed, words

_RULES = {
    "softmax": "quotient rule",
    "inv": "differentiate the product with the inverse, which is constant",
    "solve": "differentiate the system that is solved",
    "det": "Jacobi’s formula",
    "logdet": "Jacobi’s formula",
    "cholesky": "differentiate the factorisation",
    **dict.fromkeys(("max", "min"), "only the extreme entry counts"),
    **dict.fromkeys(("where", "maximum", "minimum", "clip"), "only the branch taken counts"),
    **dict.fromkeys(("pow", "var", "norm"), "power rule"),
}


class Edge:
    """`pulled` is the gradient in `operand`, from the gradient `upstream` in `value`; a loss itself has none."""

    def __init__(self, value: Term, operand: Term, checks: Checks, *, is_loss: bool = False) -> None:
        self.value, self.operand, self.checks = value, operand, checks
        body = value.args[0]
        keep = ["Binary", *["PosDef"] * (body.op == "cholesky")]
        stand_ins = {name: checks.program.stand_in(name, keep if name is not operand else keep[1:]) for name in leaves(body)}
        self.x = stand_ins[operand]
        self.y = named(value.name or "", opened(body, (), stand_ins.__getitem__))
        self.upstream = None if is_loss else variable("#upstream", value.shape)
        self._originals = {self.y: value} | {stand_in: name for name, stand_in in stand_ins.items()}
        self.pullback = build("vjp", self.y, self.x, self.upstream) if self.upstream else build("grad", self.y, self.x)
        bench = Workbench([self.y], [*self._originals, *filter(None, [self.upstream])], None, checks.deadline)
        self.pulled = _folded(bench.inlined(bench.written_out(self.pullback)), self.y, bench)
        checks.require(self.pullback, self.pulled)

    def matrix(self, upstream: Term | None) -> Term:
        """`pulled`, in the real values."""
        return swapped(self.pulled, self._originals | ({self.upstream: upstream} if self.upstream and upstream else {}))

    @cached_property
    def rule(self) -> Words:
        """The rules of calculus that the derivative takes, other than that for sums."""
        moving, found = {self.x}, []
        for term in subterms(self.y.args[0], into_names=False):
            if not term.name and (moved := [arg for arg in term.args if arg in moving]):
                moving.add(term)
                if term.op in _RULES:
                    found.append(words(_RULES[term.op]))
                elif OPS[term.op].slope:
                    found.append(_slope(term, self.checks.program.symbols))
                elif term.op == "div" and term.args[1] in moved:
                    found.append(words("quotient rule"))
                elif term.op in ("mul", "matmul", "einsum", "outer") and moved[1:]:
                    found.append(words("product rule"))
        return listed(list(dict.fromkeys(filter(None, found)))[:2])


def _folded(term: Term, value: Term, bench: Workbench) -> Term:
    """The term with the value's name wherever its definition stands."""
    term = bench.algebra.tidy(term)
    body = bench.algebra.tidy(value.args[0])
    return bench.algebra.fit(swapped(term, {body: value}) if body.args and not body.name else term, term.shape)


def _slope(term: Term, symbols: Symbols) -> Words:
    """f′(t) = ..., for a built-in function."""
    if term.op == "apply":
        return ()
    t, slope = variable("t"), OPS[term.op].slope
    assert slope
    y = build(term.op, t)
    return words("{}", joined([term_box(build("grad", y, t), symbols), term_box(slope(t, y), symbols)], EQUALS))


class Entrywise:
    """An edge in index notation: entry `out` of the value against entry `at` of the operand.

    Each formula is the prover's, or a rearrangement that keeps the user's brackets and agrees with it by numbers.
    """

    def __init__(self, edge: Edge, at: Positions, out: Positions | None = None) -> None:
        self.edge, self.at, self.out = edge, at, fresh(edge.value.shape) if out is None else out
        checks, letters = edge.checks, letters_of(self.out)
        forward = checks.normal_form(edge.y, self.out)
        derivative = checks.normal_form(build("jacobian", edge.y, edge.x), self.out + at)
        if forward is None or derivative is None:
            raise Underived
        self._definition = {edge.y: (letters, forward)}
        self.forward = self._rearranged(upright(entry(edge.y.args[0], self.out)), forward)
        self.raw = derivative
        self.turned = self._summed_over_out(entry(edge.pulled, at))
        neat = collapsed(pinned(upright(entry(edge.pulled, at)), edge.upstream, letters)) if edge.upstream else upright(self.turned)
        self.derivative = self._rearranged(collapsed(neat), derivative)
        spelt = _term_by_term(self.forward, edge.x, at)
        self.spelt_out = spelt and self._rearranged(spelt, self.derivative)

    def _rearranged(self, formula: Formula, original: Formula) -> Formula:
        return formula if agree(formula, original, letters_of(self.at + self.out), self._definition) else original

    def _summed_over_out(self, formula: Formula) -> Formula:
        """A sum that survives the δs keeps the letter that it had in the chain rule."""
        free, names = letters_of(self.at), {}
        for node in entries_of(formula, self.edge.upstream) if self.edge.upstream else ():
            for position, own in zip(node.parts, letters_of(self.out)):
                if position.kind == "index" and position.value not in free and position.value.dim is own.dim:
                    names.setdefault(position.value, Formula("index", own))
        return renamed(formula, names)

    def chain(self, upstream: Term) -> tuple[Formula, Formula, Formula]:
        """The chain rule's sum over `out`; the same with its δs collapsed; and that with the transposes marked."""
        stand_in = self.edge.upstream
        assert stand_in
        whole = Formula("mul", None, (entry(stand_in, self.out), *multiply(self.derivative).parts)) if self.derivative.kind == "mul" and self.derivative.parts[0].kind != "number" else multiply(entry(stand_in, self.out), self.derivative)
        whole = summed(letters_of(self.out), whole)
        turned = self._rearranged(self.turned, whole)

        def real(node: Formula) -> Formula:
            return node._replace(value=upstream) if node.kind == "entry" and node.value is stand_in else node

        return rewritten(whole, real), rewritten(collapsed(upright(turned)), real), rewritten(turned, real)


def _term_by_term(formula: Formula, value: Term, at: Positions) -> Formula | None:
    """A sum of products with δs for one entry of `value` at a time, before any sum collapses; None if it is not one."""
    if not entries_of(formula, value):
        return NOUGHT
    if formula.kind == "entry":
        return pinned(formula, value, letters_of(at))
    parts = [_term_by_term(part, value, at) for part in formula.parts]
    found = [part for part in parts if part]
    if len(found) < len(parts) or formula.kind not in ("add", "mul", "sum"):
        return None
    if formula.kind == "mul":
        return add(*[multiply(*formula.parts[:n], part, *formula.parts[n + 1 :]) for n, part in enumerate(found)])
    return add(*found) if formula.kind == "add" else summed(formula.value, *found)
