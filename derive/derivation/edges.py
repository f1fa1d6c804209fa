"""One edge of the graph: how a defined value moves with one of the names that it is written in.

The other names are replaced by stand-ins, so the derivative is the partial one, and the work for an edge does not
depend on the rest of the network.
"""

from functools import cached_property

from ..advice.algebra import Algebra
from ..advice.backward import Calculus
from ..advice.knowledge import Knowledge
from ..advice.presentation import polished, swapped
from ..advice.simplify import Simplifier
from ..notation.boxes import EQUALS, fence, joined, primed
from ..notation.matrix import slashed, term_box
from ..notation.symbols import Symbols
from ..terms import OPS, Term, build, named, subterms, variable
from ..terms.formula import Formula, Letter
from .checks import Checks, Underived
from .entries import entry
from .formulas import (
    NOUGHT,
    Positions,
    add,
    collapsed,
    deltas_first,
    entries_of,
    letters_of,
    multiply,
    nodes,
    pinned,
    renamed,
    rewritten,
    summed,
    upright,
)
from .numbers import agree
from .program import leaves, opened
from .record import Words, clauses, words

_RULES = {
    "softmax": "quotient rule",
    "solve": "differentiate the system that is solved",
    "det": "Jacobi’s formula",
    "logdet": "Jacobi’s formula",
    "cholesky": "differentiate the factorisation",
    **dict.fromkeys(("max", "min"), "only the extreme entry counts"),
    **dict.fromkeys(("where", "maximum", "minimum", "clip"), "only the branch taken counts"),
    **dict.fromkeys(("pow", "norm"), "power rule"),
    **dict.fromkeys(("logsumexp", "log_softmax"), "chain rule through log and exp"),
    "var": "power rule; the deviations from the mean sum to 0",
}


class _Literal(Simplifier):
    """Leaves a gradient as the rules give it, which is how a reader would first write it down."""

    def settle(self, g: Term, owner: Term, seal: bool) -> Term:
        return g


class Edge:
    """`pulled` is the gradient in `operand`, from the gradient `upstream` in `value`; a loss itself has none."""

    def __init__(self, value: Term, operand: Term, checks: Checks, *, is_loss: bool = False) -> None:
        self.value, self.operand, self.checks = value, operand, checks
        body = value.args[0]
        kind = "PosDef" if body.op == "cholesky" and body.args[0].name else None
        stand_ins = {name: checks.program.stand_in(name, kind) for name in leaves(body)}
        self.x = stand_ins[operand]
        self.y = named(value.name or "", opened(body, (), stand_ins.__getitem__))
        self.upstream = None if is_loss else variable("#upstream", value.shape)
        self._originals = {self.y: value} | {stand_in: name for name, stand_in in stand_ins.items()}
        self.pulled = self._pulled()
        pullback = build("vjp", self.y, self.x, self.upstream) if self.upstream else build("grad", self.y, self.x)
        checks.require(pullback, self.pulled)

    def _pulled(self) -> Term:
        """As the rules give it, unless simplifying gets rid of a sum; with the value's name for its definition."""
        algebra = Algebra()
        simplifier = _Literal(algebra, Knowledge(algebra), self.checks.deadline)
        (literal,) = Calculus(simplifier).pull(self.y, [self.x], self.upstream)
        body = algebra.tidy(self.y.args[0])
        literal = swapped(algebra.tidy(literal), {body: self.y} if body.args and not body.name else {})
        best = min(literal, simplifier.simplify(literal), key=_clutter)
        return polished(algebra.fit(best, self.x.shape))

    def matrix(self, upstream: Term | None) -> Term:
        """`pulled`, in the real values."""
        return swapped(self.pulled, self._originals | ({self.upstream: upstream} if self.upstream and upstream else {}))

    @cached_property
    def rule(self) -> Words:
        """The rules of calculus that the derivative takes, other than that for sums."""
        moving, found, symbols = {self.x}, [], self.checks.program.symbols
        for term in subterms(self.y.args[0], into_names=False):
            if not term.name and (moved := [arg for arg in term.args if arg in moving]):
                moving.add(term)
                if term.op == "inv":
                    identity = [
                        term_box(term.args[0] @ term, symbols),
                        term_box(build("eye", size=term.shape[-1]), symbols),
                    ]
                    found.append(words("differentiate {}", joined(identity, EQUALS)))
                elif term.op in _RULES:
                    found.append(words(_RULES[term.op]))
                elif OPS[term.op].slope:
                    found.append(_slope(term, symbols))
                elif term.op == "div" and term.args[1] in moved:
                    found.append(words("quotient rule"))
                elif term.op in ("mul", "matmul", "einsum", "outer") and moved[1:]:
                    found.append(words("product rule"))
        return clauses(list(dict.fromkeys(filter(None, found)))[:2])


def _clutter(term: Term) -> int:
    """The sums in a term, and the devices that stand in for them."""
    parts = [part for part in subterms(term, into_names=False) if not part.name]
    return sum(
        {"einsum": 2, "T": 0, "mT": 0}.get(part.op, bool(part.shape or part.args) and not OPS[part.op].entrywise)
        for part in parts
    )


def _slope(term: Term, symbols: Symbols) -> Words:
    """f′(t) = ..., for a built-in function."""
    if term.op == "apply":
        return ()
    t, slope = variable("t"), OPS[term.op].slope
    assert slope
    y = build(term.op, t)
    return (joined([primed(fence(term_box(y, symbols)), 1), slashed(term_box(slope(t, y), symbols))], EQUALS),)


class Entrywise:
    """An edge in index notation: entry `out` of the value against entry `at` of the operand.

    Each formula is the prover's, or a rearrangement that keeps the user's brackets and agrees with it by numbers.
    """

    def __init__(self, edge: Edge, at: Positions, out: Positions) -> None:
        self.edge, self.at, self.out = edge, at, out
        checks, letters = edge.checks, letters_of(self.out)
        forward = checks.normal_form(edge.y, self.out)
        derivative = checks.normal_form(build("jacobian", edge.y, edge.x), self.out + at)
        if forward is None or derivative is None:
            raise Underived
        self._definition = {edge.y: (letters, forward)}
        self.forward = self._rearranged(upright(entry(edge.y.args[0], self.out)), forward)
        self.raw = deltas_first(derivative, letters)
        self.turned = self._summed_over_out(entry(edge.pulled, at))
        if not edge.upstream:
            self.turned = self._rearranged(self.turned, derivative)
        spelt = _term_by_term(self.forward, edge.x, at)
        self.spelt_out = spelt and self._rearranged(spelt, derivative)
        neat = upright(entry(edge.pulled, at))
        forms = [pinned(neat, edge.upstream, letters) if edge.upstream else neat, *filter(None, [spelt])]
        shortest = min(map(collapsed, forms), key=lambda form: len(list(nodes(form))))
        self.derivative = deltas_first(self._rearranged(shortest, derivative), letters)

    def _rearranged(self, formula: Formula, original: Formula) -> Formula:
        return formula if agree(formula, original, letters_of(self.at + self.out), self._definition) else original

    def _summed_over_out(self, formula: Formula) -> Formula:
        """A sum that survives the δs keeps the letter that it had in the chain rule."""
        free = letters_of(self.at)
        names: dict[Letter, Formula] = {}
        for node in entries_of(formula, self.edge.upstream) if self.edge.upstream else ():
            for position, own in zip(node.parts, letters_of(self.out)):
                if position.kind == "index" and position.value not in free and position.value.dim is own.dim:
                    names.setdefault(position.value, Formula("index", own))
        return renamed(formula, names)

    def chain(self, upstream: Term) -> tuple[Formula, Formula, Formula]:
        """The chain rule's sum over `out`; the same with its δs collapsed; and that with the transposes marked."""
        stand_in = self.edge.upstream
        assert stand_in
        whole = summed(letters_of(self.out), multiply(entry(stand_in, self.out), self.derivative))
        turned = self._rearranged(self.turned, whole)

        def real(node: Formula) -> Formula:
            return node._replace(value=upstream) if node.kind == "entry" and node.value is stand_in else node

        return (
            rewritten(whole, real),
            rewritten(self._rearranged(collapsed(whole), whole), real),
            rewritten(turned, real),
        )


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
