"""Steps written out, each the first time that a claim needs it: entry by entry, and then in matrix form."""

from collections.abc import Iterable, Iterator, Sequence

from ..notation.boxes import (
    EMPTY,
    EQUALS,
    Box,
    derivative,
    entry,
    joined,
    mark,
    primed,
    product,
    subscript,
    summation,
    total,
    word,
)
from ..notation.breaking import width
from ..notation.indexed import delta, formula_box, index_letters
from ..prover.formula import Formula, Letter
from ..terms import Term, postorder
from . import entries
from .algebra import Algebra
from .checks import Underived
from .edges import Edge, Entrywise
from .formulas import (
    NOUGHT,
    Positions,
    add,
    collapsed,
    entries_of,
    fresh,
    is_kronecker,
    letters_of,
    multiply,
    nodes,
    summed,
    upright,
)
from .numbers import agree
from .program import is_derivative, leaves, opened_parts
from .record import Block, Equations, Line, Link, Paragraph, Words, clauses, ends_in, listed, without_repeats, words
from .steps import Step, Steps

SHORT, LONG = 26, 150  # in ems: what can stand in a sentence or share a line, and what is no longer worth reading

_DEFINITION = words("definition")


class Working:
    def __init__(self, steps: Steps, brief: bool) -> None:
        self.steps, self.brief, self.program = steps, brief, steps.program
        self.numbers: dict[Step, int] = {}
        self.algebra = Algebra(steps, self.cite, brief)
        self._latest: tuple[Step | None, list[Line]] = None, []  # a conclusion may carry on from these lines
        self._introduced: set[Term] = set()
        self._worked: dict[Edge, Step] = {}  # where a gradient first went along each edge

    def cite(self, steps: Iterable[Step]) -> Words:
        numbers = sorted({self.numbers[step] for step in steps if step in self.numbers})
        if len(numbers) > 3:
            return words("steps {} to {}", Link(numbers[0]), Link(numbers[-1]))
        return words("step{} {}", "s" * (len(numbers) > 1), listed(map(Link, numbers))) if numbers else ()

    def mentioned(self) -> list[str | None]:
        """The names in the results of the steps, which the claims themselves need not use."""
        return [name.name for step in self.numbers for form in step.forms for name in leaves(form)]

    def claim(self, sides: Sequence[Term]) -> Iterator[Block]:
        """The steps for each derivative in the claim, and then the claim from them."""
        program, by_node, known = self.program, self.steps.by_node, len(self.numbers)
        shown = [program.shown(side) for side in sides]
        derivatives = [program.shown(term) for term in postorder(sides, opened_parts) if is_derivative(term)]
        yield from self.derive([by_node[node] for node in derivatives if node in by_node])
        is_new, step = len(self.numbers) > known, by_node.get(shown[0])
        if step and len(sides) == 2 and any(self.algebra.is_plain(form, shown[1]) for form in step.forms):
            yield from [] if is_new else [Paragraph(words("This is the result of {}.", self.cite([step])))]
            return
        lines, (last, above) = self.algebra.chain(sides), self._latest
        entrywise = self.algebra.by_entries(*sides) if len(sides) == 2 else []
        if entrywise and len(lines) == 1 and not step:
            yield from (
                Paragraph(words("Entry by entry,")),
                Equations([entrywise[0]._replace(reason=lines[0].reason), *entrywise[1:]]),
            )
            return
        if is_new and step is last and len(sides) == 2 and ends_in(above[-1], lines[0].right):
            above += lines[1:]
        else:
            yield from (
                Paragraph(words("Putting the steps together," if is_new else "Line by line,")),
                Equations(lines),
            )
        if entrywise:
            yield from (Paragraph(words("The rearrangement can be seen entry by entry:")), Equations(entrywise))

    def derive(self, wanted: Sequence[Step]) -> Iterator[Block]:
        """These steps and all that they rest on, but for those that the document already has."""
        new = list(postorder(wanted, self._needs, self.numbers))
        yield from self._introductions(
            [edge.value for step in new for edge, _ in step.edges] + [step.loss.value for step in new if step.loss]
        )
        for step in new:
            number = self.numbers[step] = len(self.numbers) + 1
            sentence, lines = self._entrywise(step)
            why = (
                words("in matrix form")
                if lines
                else words("chain rule")
                if any(above for _, above in step.edges)
                else ()
            )
            result = Line(step.title, self.program.box(step.forms[0]), why if step.node.shape else ())
            lines = without_repeats([*lines, result if step.node.shape or not lines else result._replace(left=EMPTY)])
            if step.forms[1:]:
                lines += self.algebra.between(*step.forms)
            if step.node.name in self.program.problem.values:
                lines[-1] = lines[-1]._replace(right=joined([lines[-1].right, self.program.box(step.node)], EQUALS))
            self._latest = step, (lines := _packed(lines))
            yield Paragraph(sentence, f"Step {number}.", number)
            yield Equations(lines)

    def _needs(self, step: Step) -> list[Step]:
        used = [name for term in [*step.forms, *[edge.value for edge, _ in step.edges]] for name in leaves(term)]
        return [*[above for _, above in step.edges if above], *filter(None, map(self.steps.by_node.get, used))]

    def _introductions(self, values: list[Term]) -> Iterator[Block]:
        """The names that we gave to parts of the user's definitions, and those definitions in them."""
        program = self.program

        def helpers_in(value: Term) -> list[Term]:
            return [name for name in leaves(value.args[0]) if name in program.helpers] if value.args else []

        def is_news(value: Term) -> bool:
            own = [value] if value in program.helpers else [] if value in self.steps.by_node else helpers_in(value)
            return not all(map(program.is_evident, own))

        met = list(postorder(values, helpers_in, self._introduced))
        self._introduced.update(met)
        if new := sorted(filter(is_news, met), key=program.ages.__getitem__):
            yield Paragraph(words("To take one operation at a time, write"))
            yield Equations([Line(program.box(value), program.box(value.args[0])) for value in new])

    def _entrywise(self, step: Step) -> tuple[Words, list[Line]]:
        """The sentence that opens a step, and the lines before its matrix form."""
        sentence = self._sentence(step)
        if self.brief or not step.edges or not step.wrt:
            return sentence, []
        if all(edge in self._worked for edge, _ in step.edges) and step.loss:
            earlier = self.cite(self._worked[edge] for edge, _ in step.edges)
            return words("{} The entries go as in {}.", sentence, earlier), []
        try:
            page = _Page(self, step)
        except Underived:
            return sentence, []
        self._worked |= {edge: step for edge, _ in step.edges if step.loss}
        lines = page.lines()
        if any(width(line.right) > LONG for line in lines):
            return sentence, []
        definitions = [joined(line[:2], EQUALS) for line in lines if line.reason == _DEFINITION]
        fixed = ", with the other names held fixed," * (len(step.edges) > 1)
        if definitions and sum(map(width, definitions)) < 2 * SHORT and max(map(width, definitions)) < SHORT:
            rest = [line for line in lines if line.reason != _DEFINITION]
            return words("{} Entry by entry, {}, so{}", sentence, listed(definitions), fixed), rest
        return words("{} Entry by entry{}", sentence, fixed or ","), lines

    def _sentence(self, step: Step) -> Words:
        box, loss = self.program.box, step.loss
        if not step.wrt:
            return words("Differentiate the function, entry by entry.")
        x = box(step.wrt)
        if not loss:
            operands = listed(box(edge.operand) for edge, above in step.edges if above)
            if not operands:
                return words("The derivative {}.", step.title)
            direct = "directly and " * any(not above for _, above in step.edges)
            return words("{} moves with {} {}through {}.", box(step.edges[0][0].value), x, direct, operands)
        if step.wrt is loss.value:
            return words(
                "Let {} be any loss whose gradient in {} is the one given." if loss.seed else "{} is {} itself.",
                loss.symbol,
                x,
            )
        users = [box(edge.value) for edge, above in step.edges if above]
        if not users:
            return words("{} enters {} directly." if step.edges else "{} has no effect on {}.", x, loss.symbol)
        direct = "directly and " * (len(users) < len(step.edges))
        return words(
            "{} reaches {} {}through {}{}.", x, loss.symbol, direct, listed(users), " alone" * (len(step.edges) == 1)
        )


class _Page:
    """The lines of one step in index notation, with one choice of letters."""

    def __init__(self, working: Working, step: Step) -> None:
        assert step.wrt
        self.working, self.step, self.program = working, step, working.program
        self.at = fresh(step.wrt.shape)
        self.letters: dict[Letter, Box] = {}
        if step.loss:
            self.views = [Entrywise(edge, self.at) for edge, _ in step.edges]
            self._name(self.at)
            for view in self.views:
                self._name(view.out, like=self.at)
        else:
            out = fresh(step.edges[0][0].value.shape)
            self.views = [
                Entrywise(edge, fresh(edge.operand.shape) if above else self.at, out) for edge, above in step.edges
            ]
            self._name(out + self.at)
            for view in self.views:
                self._name(view.at, like=out + self.at)

    def _name(self, positions: Positions, like: Positions = ()) -> None:
        """The next free letters; or, where those would be too many to tell apart, those of `like` with a prime."""
        own, models = [x for x in letters_of(positions) if x not in self.letters], list(letters_of(like))
        taken = [self.letters[model] for model in models]
        spare = (box for box in index_letters(self.program.symbols) if box not in taken)
        crowded = len(own) + len(models) > 4
        for letter in own:
            model = next((model for model in models if crowded and model.dim is letter.dim), None)
            self.letters[letter] = primed(self.letters[model], 1) if model else next(spare)
            models = [other for other in models if other != model]

    def box(self, formula: Formula) -> Box:
        return formula_box(formula, self.program.symbols, self.letters)

    def entry(self, value: Term | Box, at: Positions) -> Box:
        return entry(
            self.program.box(value) if isinstance(value, Term) else value, [self.letters[x] for x in letters_of(at)]
        )

    def partial(self, view: Entrywise) -> Box:
        """Where the chain rule would set it beside the whole derivative, which looks the same, it is marked."""
        box = derivative(self.entry(view.edge.value, view.out), self.entry(view.edge.operand, view.at))
        is_direct = (view.edge, None) in self.step.edges and len(self.step.edges) > 1
        return subscript(box, word("direct")) if is_direct else box

    def sum(self, over: Positions, body: Box) -> Box:
        return summation(mark("∑"), [self.letters[x] for x in letters_of(over)], body) if letters_of(over) else body

    def lines(self) -> list[Line]:
        lines = [
            line for n, view in enumerate(self.views) for line in self._local(view)[bool(n and not self.step.loss) :]
        ]
        if any(above for _, above in self.step.edges):
            lines += self._backwards() if self.step.loss else self._forwards()
        elif self.step.loss:
            lines += self._transposes(self.views[0].turned)
        return without_repeats(lines)

    def _local(self, view: Entrywise) -> list[Line]:
        """A definition, and its derivative."""
        edge, left = view.edge, self.partial(view)
        lines = [Line(self.entry(edge.value, view.out), self.box(view.forward), _DEFINITION)]
        lines = [line for line in lines if line.left != line.right]
        if (
            view.spelt_out
            and _sums(view.spelt_out) > _sums(view.derivative)
            and (edge.upstream or view.derivative.kind != "entry")
        ):
            why = edge.rule or words(
                "a {} for each index of {}", delta(self.program.symbols), self.program.box(edge.operand)
            )
            return [
                *lines,
                Line(left, self.box(view.spelt_out), why),
                Line(EMPTY, self.box(view.derivative), () if not edge.rule else self._collapse()),
            ]
        if (
            _sums(view.raw) > _sums(view.derivative) == 0
            and width(self.box(view.raw)) < 1.5 * SHORT
            and entries_of(view.derivative, edge.y)
        ):
            folding = words("definition of {}", self.program.box(edge.value))
            return [*lines, Line(left, self.box(view.raw), edge.rule), Line(EMPTY, self.box(view.derivative), folding)]
        is_evident = len(self.step.edges) == 1 and not edge.upstream and edge.pulled.name
        return lines if is_evident else [*lines, Line(left, self.box(view.derivative), edge.rule)]

    def _collapse(self) -> Words:
        return words("each {} leaves one term", delta(self.program.symbols))

    def _backwards(self) -> list[Line]:
        step, rule, forms = self.step, [], []
        for view, (_, above) in zip(self.views, step.edges):
            factors = [self.entry(above.title, view.out)] if above else []
            rule.append(self.sum(view.out, product([*factors, self.partial(view)])))
            forms.append(view.chain(above.short) if above else (view.derivative, view.derivative, view.turned))
        whole, short, turned = (add(*column) for column in zip(*forms))
        earlier = self.working.cite(above for _, above in step.edges if above)
        lines = self._chain(self.entry(step.title, self.at), total(rule), whole, earlier)
        if _deltas(short) and _sums(turned) < _sums(short):
            short = upright(turned)  # a δ between computed positions was solved for its summed index
        if _sums(short) < _sums(whole) or _deltas(short) < _deltas(whole):
            lines.append(Line(EMPTY, self.box(short), self._collapse()))
        return lines + self._transposes(turned)

    def _forwards(self) -> list[Line]:
        step, rule, terms = self.step, [], []
        assert step.wrt
        x = self.entry(step.wrt, self.at)
        for view, (edge, above) in zip(self.views, step.edges):
            if above:
                rule.append(
                    self.sum(view.at, product([self.partial(view), derivative(self.entry(edge.operand, view.at), x)]))
                )
                inner = entries.entry(above.forms[-1], tuple(p for p in view.at + self.at if p != NOUGHT))
                terms.append(summed(letters_of(view.at), multiply(view.derivative, upright(inner))))
            else:
                rule.append(self.partial(view))
                terms.append(view.derivative)
        out, whole = self.views[0].out, add(*terms)
        left = derivative(self.entry(step.edges[0][0].value, out), x)
        lines = self._chain(left, total(rule), whole, self.working.cite(above for _, above in step.edges if above))
        if agree(short := collapsed(whole), whole, letters_of(out + self.at), {}):
            lines.append(Line(EMPTY, self.box(short), self._collapse()))
        return lines

    def _chain(self, left: Box, rule: Box, whole: Formula, earlier: Words) -> list[Line]:
        return [Line(left, rule, words("chain rule")), Line(EMPTY, self.box(whole), earlier)]

    def _transposes(self, formula: Formula) -> list[Line]:
        """Where a transpose comes from."""
        turned = [node.parts[0] for node in nodes(formula) if node.kind == "transposed"]
        if not turned:
            return []
        if all(len(node.parts) < 2 for node in turned):
            return [
                Line(
                    EMPTY,
                    self.box(formula),
                    words("a column times a row" if len(letters_of(self.at)) == 2 else "a row times a column"),
                )
            ]
        return [
            Line(
                EMPTY,
                self.box(formula),
                words(
                    "transpose, to bring the summed indices together" if _sums(formula) else "the indices are swapped"
                ),
            )
        ]


def _packed(lines: list[Line]) -> list[Line]:
    """Two short lines share one, and their reasons too."""
    packed: list[Line] = []
    has_room = False
    for line in lines:
        if has_room and line.left == EMPTY and width(packed[-1].right) + width(line.right) < SHORT + 3:
            left, right, reason, _ = packed.pop()
            packed.append(Line(left, joined([right, line.right], EQUALS), clauses([reason, line.reason])))
            has_room = False
        else:
            packed.append(line)
            has_room = True
    return packed


def _deltas(formula: Formula) -> int:
    return sum(map(is_kronecker, nodes(formula)))


def _sums(formula: Formula) -> int:
    return sum(len(node.value) for node in nodes(formula) if node.kind == "sum")
