"""The verdict on a chain `a = b = c`. Each side is compared with the first, so one bad step costs no other."""

from dataclasses import replace
from time import monotonic

from ...notation.latex import term_latex
from ...readers.documents.context import called_name
from ...readers.documents.names import Dialect
from ...readers.documents.outline import variable_of
from ...readers.documents.readings import Reading
from ...readers.documents.slips import balanced
from ...readers.documents.sources import Passage
from ...readers.documents.statements import Chain
from ...readers.documents.syntax import Name, Node, Unreadable
from ...report import VERDICTS, WRONG, ClaimResult
from ...terms import Claim, Diagnostic, Edit, Label, Problem, Term, subterms
from ..claims import check_claim
from ..settings import Settings
from .blame import Blame, Mended, find_blame
from .search import Attempt, Outcome, Search

_ACCEPTED = ("proved", "approximate")


def written(place: Passage) -> str:
    """The author's text, on one line."""
    return " ".join(place.page.visible[slice(*balanced(place.page.visible, place.start, place.end))].split())


def located(result: ClaimResult, place: Passage) -> ClaimResult:
    span = place.span
    return replace(result, line=span.line, column=span.column, end_line=span.end_line, cell=span.cell, formula=written(place))


def skipped(name: str, place: Passage, why: Unreadable, code: str = "not-understood") -> ClaimResult:
    help = why.help and f"say it in a comment: `{why.help}`"
    diagnostic = Diagnostic(code, why.reason, place.span, (Label(place.span, primary=True),), help)
    message = why.reason + (f"; {help}" if help else "")
    return located(ClaimResult(name, "skipped", code=code, message=message, steps=["skipped"], diagnostic=diagnostic), place)


class ChainChecker:
    def __init__(self, search: Search, settings: Settings) -> None:
        self.search, self.judge, self.settings = search, search.judge, settings
        self.document = search.document
        self.readings: list[tuple[Passage, ClaimResult, Reading]] = []  # what each verdict rests on

    def check(self, chain: Chain) -> list[ClaimResult]:
        """The part of the chain that is understood as one claim, and each other step as a claim of its own."""
        outline = self.document.outline(Dialect.PLAIN)
        claimed, start = outline.claimed(chain), monotonic()
        if not claimed:
            return []
        sides, whole = outline.sides[chain], chain.place
        name = written(chain.places[0])[:60]
        if self.document.is_exempt(whole):
            return [skipped(name, whole, Unreadable("exempted by `derive: skip`"), "exempt")]
        readable = [n for n in claimed if sides[n].is_readable]
        head = readable[0] if readable[1:] else claimed[0]
        steps = [n for n in claimed if n != head]
        outcomes: dict[int, Outcome] = {}
        earlier = None
        for n in reversed(steps):
            outcomes[n] = self.search.run(chain, (head, n), earlier)
            earlier = earlier or outcomes[n].true
        results = [self.step(name, chain, (head, n), outcomes[n], bool(earlier), n == steps[-1]) for n in steps]
        results = [self.between(name, chain, pair, result) for pair, result in zip(zip([head, *steps], steps), results)] if not earlier else results
        understood = [result for result in results if result.verdict != "skipped"]
        if not understood:
            return [located(results[-1], whole)]
        told = min(understood, key=lambda result: VERDICTS.index(result.verdict))
        failed = [n for n, result in enumerate(results, 1) if result.verdict in (*WRONG, "unproved")]
        told = results[failed[0] - 1] if failed and results[failed[0] - 1].verdict in WRONG else told
        summary = replace(
            located(told, whole),
            steps=[result.verdict for result in results],
            failed_step=results.index(told) + 1 if failed else None,
            conditions=list(dict.fromkeys(condition for result in understood for condition in result.conditions)),
            seconds=monotonic() - start,
        )
        return [summary, *(result for result in results if result.verdict == "skipped")]

    def between(self, name: str, chain: Chain, pair: tuple[int, int], result: ClaimResult) -> ClaimResult:
        """When nothing is known of the first side, a later step may still be plain algebra."""
        outline = self.document.outline(Dialect.PLAIN)
        if result.verdict != "skipped" or pair[0] == outline.claimed(chain)[0]:
            return result
        true = self.search.run(chain, pair, None).true
        if not true:
            return result
        true.reading.liberties.append("the step follows from the one before it; the first side is not understood")
        return self.confirmed(name, chain.places[pair[1]], true) or result

    def step(self, name: str, chain: Chain, pair: tuple[int, int], outcome: Outcome, anchored: bool, final: bool) -> ClaimResult:
        place = chain.places[pair[1]]
        if outcome.true and (result := self.confirmed(name, place, outcome.true)):
            return result
        sides = [self.document.outline(Dialect.PLAIN).sides[chain][n] for n in pair]
        if _is_chain_rule(*sides):
            return _loose(ClaimResult(name, "proved"), place, ["it has the form of the chain rule; its factors are not checked"])
        blame = None if outcome.true else find_blame(self.search, outcome, place, anchored, final)
        if blame and (result := self.rejected(name, place, blame)):
            return result
        first = [attempt.reading for attempt in outcome.failed if not attempt.scalars][:1]
        reasons = [doubt for reading in first for doubt in reading.doubts[:1]]
        misfits = [Unreadable(f"no reading fits: {reading.misfit}") for reading in first if reading.misfit]
        unsure = Unreadable("no reading of it is true, but none is sure to be the one meant", "derive: x: Real(n, p)")
        return skipped(name, place, (*reasons, *misfits, unsure)[0])

    def judged(self, name: str, place: Passage, reading: Reading) -> ClaimResult:
        assert reading.sides
        symbols = {identifier: _latex(node.name) for identifier, node in reading.spelling.items() if node.kind == "name"}

        def spell(term: Term) -> str:
            if any(part.name and part.name not in symbols for part in subterms(term, into_names=False)):
                return ""  # it leans on a value that the author never wrote
            return term_latex(term, symbols, verbatim=True)

        claim = Claim(name, reading.sides, place.span)
        return check_claim(Problem("", self.document.texts), claim, self.judge, self.settings, spell)

    def confirmed(self, name: str, place: Passage, attempt: Attempt) -> ClaimResult | None:
        """None if the judge finds fault with what the screen let through."""
        reading = attempt.reading
        result = self.judged(name, place, reading)
        if result.verdict in WRONG or result.code == "defined-nowhere":
            return None
        result.conditions = [words for words in dict.fromkeys([*result.conditions, *reading.assumptions]) if words[0] != " "]
        if reading.liberties and result.verdict in _ACCEPTED:
            result = _loose(result, place, reading.liberties)
        self.readings.append((place, result, reading))
        return result

    def rejected(self, name: str, place: Passage, blame: Blame) -> ClaimResult | None:
        """None unless the judge confirms the counterexample."""
        reading = blame.attempt.reading
        if reading.sides:
            result = self.judged(name, place, reading)
            if result.verdict != "refuted" or not result.diagnostic:
                return None
            notes = result.diagnostic.notes[-1:]
        else:
            result, notes = ClaimResult(name, "ill-shaped", code="shape", message=reading.misfit), ()
        result.fix = result.fix or None
        help, edits = result.fix and f"write `{result.fix}`; it is then proved for all sizes", ()
        message = result.message if reading.misfit else "the two sides differ"
        for mended in filter(self.is_proved, filter(None, (blame.in_definition, blame.in_claim))):
            fixed = " ".join(mended.repair.applied(mended.place).split())
            if mended is blame.in_claim:
                notes = (*[f"or {help}"] * bool(edits), *[reading.misfit] * bool(reading.misfit), *notes)
                result.fix, message, help = fixed, mended.repair.slip, f"write `{fixed}`; it is then proved for all sizes"
            else:
                help = f"the definition on line {mended.place.span.line} should read `{fixed}`"
            edits = (Edit(mended.place.page.span(mended.repair.start, mended.repair.end), mended.repair.text),)
        at = place.part(reading.misfit_at.start, reading.misfit_at.end) if reading.misfit_at else place
        labels = (Label(at.span, primary=True), *_grounds(reading))
        notes = (*notes, *(f"read so that {words}" for words in dict.fromkeys(reading.assumptions)))
        diagnostic = Diagnostic(result.code or "", str(message), at.span, labels, help, edits, notes)
        result = replace(result, message=message, diagnostic=diagnostic)
        self.readings.append((place, result, reading))
        return result

    def is_proved(self, mended: Mended) -> bool:
        return self.judged("fix", mended.place, mended.attempt.reading).verdict == "proved"


def _loose(result: ClaimResult, place: Passage, liberties: list[str]) -> ClaimResult:
    message = "; ".join(liberties)
    diagnostic = Diagnostic("loose", message, place.span, (Label(place.span, primary=True),))
    return replace(result, verdict="loose", code="loose", message=message, diagnostic=diagnostic)


def _grounds(reading: Reading) -> list[Label]:
    """The definitions and shapes that a rejection used."""
    labels = [Label(d.place.span, f"`{d.head.name}` is defined here") for d in reading.definitions if d.place]
    labels += [Label(s.statement.place.span, "this shape is used") for s in reading.shapes]
    return list({label.span: label for label in labels}.values())[:8]


def _latex(name: Name) -> str:
    return name.base + (f"_{{{name.label}}}" if name.label else "") + (f"^{{({name.step})}}" if name.step else "")


def _is_chain_rule(head: Node, side: Node) -> bool:
    """Whether each term is a product of derivatives that leads from the head's top to its bottom."""

    def link(node: Node) -> tuple[Name, Name] | None:
        variable = variable_of(node := node.bare)
        ends = (called_name(node.args[0]), called_name(variable)) if variable and node.kind == "derivative" else None
        return ends if ends and all(end.base for end in ends) else None

    def paths(node: Node) -> list[list[Node]]:
        node = node.bare
        if node.kind == "sum":
            return paths(node.args[0])
        if node.kind == "add" and "-" not in node.text:
            return [path for term in node.args for path in paths(term)][:30]
        if node.kind == "product" and "/" not in node.text or called_name(node) == Name("prod"):
            found: list[list[Node]] = [[]]
            for factor in node.args[node.kind == "call" :]:
                found = [path + more for path in found for more in paths(factor)][:30]
            return found
        return [[node]]

    def leads(path: list[Node]) -> bool:
        links = [ends for ends in map(link, path) if ends]
        tops, bottoms = ([top for top, _ in links], [bottom for _, bottom in links])
        return bool(goal) and len(links) == len(path) > 1 and sorted(map(str, [*tops, goal[1]])) == sorted(map(str, [*bottoms, goal[0]]))

    goal = link(head)
    return all(map(leads, paths(side)))
