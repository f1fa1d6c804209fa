"""One reading of one equality: both sides as terms of one shape, with what had to be assumed to get them."""

from dataclasses import dataclass, field
from itertools import combinations

from ...terms import Function, Term, as_term, dim, subterms
from .arrays import EXAMPLE, OWN, Array, Misfit, settled
from .choices import Answers, Choices
from .context import Context
from .derivatives import Derivatives
from .names import LABEL
from .outline import Definition, Shaped, variable_of
from .syntax import Node, Unreadable
from .vocabulary import WEIGHTS, is_prediction

PER_EXAMPLE = {"div": "the loss is a mean over examples here, and elsewhere a sum", "mul": "it is the gradient of one example's loss"}


@dataclass
class Reading:
    """`sides` are missing if the formula is unreadable or, with `misfit`, ill-shaped."""

    answers: Answers
    sides: tuple[Term, Term] | None = None
    misfit: str | None = None
    misfit_at: Node | None = None
    liberties: list[str] = field(default_factory=list)
    doubts: list[Unreadable] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)
    definitions: list[Definition] = field(default_factory=list)
    shapes: list[Shaped] = field(default_factory=list)
    spelling: dict[str, Node] = field(default_factory=dict)
    jacobian: bool = False
    may_vanish: bool = False
    respelt: bool = False  # a name is taken for another
    abstract: bool = False
    unknown_functions: bool = False


def read(context: Context, choices: Choices, scalars: bool = False) -> Reading:
    reader = _Equality(context, choices, scalars)
    reading = Reading(choices.answers, None, None, None, reader.liberties, reader.doubts, reader.assumptions)
    try:
        reading.sides = reader.terms()
    except Unreadable as error:
        reader.doubts.insert(0, error)
    except Misfit as error:
        reading.misfit, reading.misfit_at = error.args[0], error.args[1] if error.args[1:] else None
    reading.definitions, reading.shapes, reading.spelling = reader.used, reader.used_shapes, reader.spelling
    reading.jacobian, reading.abstract, reading.unknown_functions = reader.jacobian, bool(reader.pulled), bool(reader.unknown)
    reading.respelt = any(a.step != b.step for a, b in reader.respelt.items())
    reading.may_vanish = any(not side.names for side in context.sides) or not context.sides[0].differentiates and context.sides[0].kind != "name"
    return reading


class _Equality(Derivatives):
    def terms(self) -> tuple[Term, Term]:
        head, side = self.context.sides
        left = self.value(head)
        right = self.value(side, left)
        loss = self.abstract_loss() if self.pulled else None
        self.note_strangers(left.term, right.term, loss)
        left, right = self.matched(self.per_example(left), right)
        self.bind_counts(left, right)
        dims = self.sizes.spelling(set(self.spelling))
        rebuilt = self.within_domains([left.term, right.term, *filter(None, [loss])], dims)
        if loss:
            rebuilt[self.placeholder] = settled([loss], dims, rebuilt)[0]
        left_term, right_term = settled([left.term, right.term], dims, rebuilt)
        if fault := left_term.fault or right_term.fault:
            raise Unreadable(fault.message)
        return left_term, right_term

    def note_strangers(self, left: Term, right: Term, loss: Term | None) -> None:
        """A value on the right that has nothing to do with the left is likely defined in a way that we missed."""
        known = set(subterms(left, *filter(None, [loss])))
        for term in subterms(right):
            if term.op == "variable" and term not in known and term is not self.placeholder:
                reason = f"no formula ties `{term.name}` to the left side"
                self.doubts.append(Unreadable(reason, f"derive: {term.name} = ..."))

    def per_example(self, left: Array) -> Array:
        """Authors move between a mean over examples and a sum without a word."""
        head, side = self.context.sides
        written = {str(name) for name in side.names}
        variable = variable_of(head)
        parameter = variable and (variable.name.base in WEIGHTS or variable.name.base == "b")
        sums = side.has("sum", "transpose")
        options = [("div", count) for count in self.counts if count in written]
        options += [("mul", count) for count in self.counts if count not in written and not (parameter and sums)]
        if not (scale := self.choose("per example", [None, *options], 0.6)):
            return left
        self.take_liberty(PER_EXAMPLE[scale[0]])
        return self.scaled(scale[0], left, Array(as_term(dim(scale[1]))))

    def matched(self, left: Array, right: Array) -> tuple[Array, Array]:
        """The two sides over the same letters and the same axes."""
        written = [letter for letter in left.letters if letter not in right.letters]
        stray = [letter for letter in right.letters if letter not in left.letters and letter != LABEL]
        stated = {index for condition in self.context.conditions for index in condition.indices}
        stray = [letter for letter in stray if letter not in stated]
        if len(stray) == 1 and EXAMPLE in (*written, *stray) and written:
            right, stray = self.relettered(right, {stray[0]: written[0]}), []
        references = [node for node in self.context.sides[1].walk() if node.kind == "name"]
        repeated = all(not left.rank or x == EXAMPLE or sum(x in (*n.indices, n.example) for n in references) > 1 for x in stray)
        if stray and repeated and self.choose("stray index", ["summed", "free"]) == "summed":
            self.take_liberty(f"the right side is summed over {'the examples' if stray[0] == EXAMPLE else f'`{stray[0]}`'}")
            right = self.total(right, stray)
        constant = not self.context.sides[1].names
        if left.rank != right.rank and not (constant and not right.rank and left.rank < 2 + (self.context.sides[1].text == "0")):
            raise Misfit(f"the left side is {self.describe(left)} and the right side {self.describe(right)}")
        if left.rank == right.rank == 1 and left.row != right.row and self.is_of_a_name:
            self.take_liberty("one side is a row and the other a column")
        if left.rank == right.rank == 2:
            shorthand = self.context.sides[0].kind != "derivative"
            if not shorthand and self.choose("transposed", [False, True], 1.2):
                self.take_liberty("the derivative is laid out transposed")
                left = self.transposed(left)
            if not all(map(self.sizes.may_match, left.own, right.own)):
                raise Misfit(f"the left side has {self.describe(left)} and the right side {self.describe(right)}")
        for mask in self.masks({*left.letters, *right.letters}):
            left, right = self.scaled("mul", mask, left), self.scaled("mul", mask, right)
        return self.stretched(left, right), self.stretched(right, left)

    @property
    def is_of_a_name(self) -> bool:
        head = self.context.sides[0]
        return head.kind != "derivative" or head.args[0].kind == "name"

    def stretched(self, a: Array, other: Array) -> Array:
        """Over the other side's letters and axes too, with the letters in a fixed order."""
        letters = sorted({*a.letters, *other.letters})
        self.size_of_labels([(a, OWN[: a.rank]), (other, OWN[: other.rank])])
        if len(letters) > len(a.letters) or other.rank > a.rank:
            a = self.scaled("mul", a, self.ones(other.sizes, other.letters))
        return self.stacked(a, letters)

    def masks(self, letters: set[str]) -> list[Array]:
        """The conditions on the indices under which the claim is made."""

        def about_indices(conditions: list[Node]) -> list[tuple[str, tuple[str, ...]]]:
            return [(c.text, c.indices) for c in conditions if c.kind == "kronecker" and set(c.indices) <= letters]

        conditions = about_indices(self.context.conditions)
        conditions += [("≠", pair) for pair in combinations(sorted(filter(str.isdigit, letters)), 2)]
        head = self.context.sides[0]
        pair = tuple(dict.fromkeys(index for node in head.walk() for index in node.indices if index in letters))
        hinted = tuple(about_indices(self.context.hints))
        guessable = len(pair) == 2 and all(len(node.indices) < 2 for node in head.walk())
        guesses = [(("≠", pair),), (("", pair),)] * guessable
        if not conditions and (case := self.choose("case", list(dict.fromkeys([hinted, (), *guesses])), 0.7)):
            conditions = list(case)
            if case != hinted:
                self.take_liberty(f"it holds where {pair[0]} {case[0][0] or '='} {pair[1]}")
        return [self.mask(*condition) for condition in conditions]

    def bind_counts(self, left: Array, right: Array) -> None:
        """The m of a 1/m that no sum runs up to is the length of some axis."""
        axes = list(dict.fromkeys(self.sizes.find(size) for value in self.values.values() for size in value.sizes))
        for count in self.counts:
            if self.sizes.find(count) not in axes:
                options = [n for n, axis in enumerate(axes) if self.sizes.may_match(axis, count)]
                if (n := self.choose(("length", count), [None, *options], 1.2)) is not None:
                    self.sizes.unify(count, axes[n])

    def within_domains(self, roots: list[Term], dims: dict) -> dict[Term, Term]:
        """Under a logarithm, what the document leaves open is taken to be a probability."""
        rebuilt: dict[Term, Term] = {}
        logged = list(subterms(*(term for term in subterms(*roots) if term.op == "log")))
        functions = {t.params["function"] for t in logged if t.op == "apply"}
        bounded = {function: Function(function.name, "Unit") for function in functions}
        for term in subterms(*roots):
            if term.op == "apply" and term.params["function"] in bounded:
                term.params = {**term.params, "function": bounded[term.params["function"]]}
        for term in subterms(*(t.args[0] for t in logged if t.op == "log"), into_names=False):
            if term.op == "variable" and term.params["kind"] == "Real" and (node := self.spelling.get(term.name or "")) and is_prediction(node.name):
                term.params = {**term.params, "kind": "Unit"}
        return rebuilt
