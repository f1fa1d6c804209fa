"""The verdict on a chain `a = b = c`. Each side is compared with the first, so one bad step costs no other."""

from dataclasses import replace
from itertools import pairwise
from time import monotonic

from ...budget import Deadline
from ...notation.latex import term_latex
from ...readers.documents import Document
from ...readers.documents.reading import Reading
from ...readers.documents.skeletons import is_chain_rule
from ...readers.documents.sources import Passage
from ...readers.documents.statements import Chain
from ...readers.documents.syntax import Unreadable
from ...report import VERDICTS, WRONG, ClaimResult
from ...terms import Claim, Diagnostic, Edit, Label, Problem, Term, subterms
from ...verdicts import Judge
from .. import failures
from ..claims import check_claim
from ..settings import Settings
from .blame import Blame, find_blame
from .results import Checked, located, loose, remark, skipped
from .search import Outcome, Search

_MOST_SIDES, _MOST_GROUNDS = 60, 8
_UNSURE = Unreadable("no reading of it is true, but none is sure to be the one meant", "derive: NAME: Real(n, p)")
_THEN_PROVED = "it is then proved for all sizes"


class ChainChecker:
    def __init__(self, document: Document, settings: Settings, chains: list[Chain]) -> None:
        self.document, self.settings, self.judge = document, settings, Judge(settings.seed)
        self.search = Search(document, settings.seed, sum(len(chain.sides) - 1 for chain in chains))

    def check(self, chain: Chain) -> list[Checked]:
        """The part of the chain that is understood as one claim, and each other step as a claim of its own."""
        name, place, start = chain.places[0].quoted[:60], chain.place, monotonic()
        if self.document.is_exempt(place):
            return [Checked(skipped(name, place, Unreadable("exempted by `derive: skip`"), "exempt"))]
        if len(chain.sides) > _MOST_SIDES:
            return [Checked(skipped(name, place, Unreadable(f"a chain may have {_MOST_SIDES} sides"), "too-large"))]
        if self.settings.shapes_only:
            return [Checked(skipped(name, place, Unreadable("only stated shapes were checked"), "shapes-only"))]
        self.search.deadline = Deadline(self.settings.timeout)
        try:
            steps = self.steps(name, chain)
        except Exception as error:
            code, reason, help = failures.of_exception(error)
            result = ClaimResult(name, "unproved", code=code, message=reason, internal=code == "internal")
            return [Checked(located(replace(result, diagnostic=remark(code, reason, place, help)), place))]
        if all(step.result.verdict == "skipped" for step in steps):
            return [Checked(located(step.result, place)) for step in steps[-1:]]
        whole = replace(located(_summary([step.result for step in steps]), place), seconds=monotonic() - start)
        equalities = tuple(equality for step in steps for equality in step.equalities)
        return [Checked(whole, equalities), *(step for step in steps if step.result.verdict == "skipped")]

    def steps(self, name: str, chain: Chain) -> list[Checked]:
        sides, claimed = self.document.plain.sides[chain], self.document.plain.claimed(chain)
        readable = [n for n in claimed if sides[n].is_readable]
        head = readable[0] if readable[1:] else claimed[0]
        others = [n for n in claimed if n != head]
        outcomes: dict[int, Outcome] = {}
        true = None
        for n in reversed(others):
            outcomes[n] = self.search.run(chain, (head, n), true)
            true = true or outcomes[n].true
        steps = []
        for previous, n in pairwise([head, *others]):
            step = self.step(name, chain, (head, n), outcomes[n], true, n == others[-1])
            if step.result.verdict == "skipped" and not true and previous != head:
                step = self.algebra(name, chain, (previous, n)) or step
            if step.result.verdict != "skipped" or sides[n].text != "0":  # which sets up an equation to be solved
                steps.append(step)
        return steps

    def step(
        self, name: str, chain: Chain, pair: tuple[int, int], outcome: Outcome, anchor: Reading | None, final: bool
    ) -> Checked:
        place = chain.places[pair[1]]
        if outcome.true and (checked := self.confirmed(name, place, outcome.true)):
            return checked
        if is_chain_rule(*(self.document.plain.sides[chain][n] for n in pair)):
            liberty = "it has the form of the chain rule; its factors are not checked"
            return Checked(loose(ClaimResult(name, "loose"), place, [liberty]))
        blame = None if outcome.true else find_blame(self.search, outcome, place, anchor, final)
        if blame and (checked := self.rejected(name, place, blame)):
            true = self.search.run(chain, pair, anchor, thorough=True).true
            if true and not (true.corrected and blame.in_definition):
                return self.confirmed(name, place, true) or checked
            return checked
        first = [reading for reading in outcome.failed if not reading.scalars][:1]
        doubts = [doubt for reading in first for doubt in reading.doubts]
        misfits = [
            Unreadable(f"no reading fits: {reading.misfit}", _UNSURE.help) for reading in first if reading.misfit
        ]
        side = self.document.plain.sides[chain][pair[1]]
        worked = [Unreadable("worked numbers are not checked")] if side.is_readable and not side.names else []
        return Checked(skipped(name, place, (*worked, *doubts, *misfits, _UNSURE)[0]))

    def algebra(self, name: str, chain: Chain, pair: tuple[int, int]) -> Checked | None:
        """When nothing is known of the first side, a later step may still follow from the one before it."""
        if not (true := self.search.run(chain, pair, None).true):
            return None
        true.take_liberty("the step follows from the one before it; the first side is not understood")
        return self.confirmed(name, chain.places[pair[1]], true)

    def judged(self, name: str, place: Passage, reading: Reading) -> ClaimResult:
        """The verdict of the shared engine, which writes its fixes in the author's symbols."""
        assert reading.sides
        symbols = {identifier: node.name.latex for identifier, node in reading.spelling.items() if node.kind == "name"}

        def spell(term: Term) -> str:
            parts = list(subterms(term, into_names=False))
            foreign = any(part.op in ("einsum", "index") or (part.name and part.name not in symbols) for part in parts)
            return "" if foreign else term_latex(term, symbols, verbatim=True)

        claim = Claim(name, reading.sides, place.span)
        result = check_claim(Problem("", self.document.texts), claim, self.judge, self.settings, spell)
        conditions = [words for words in result.conditions if not words.startswith((" ", "a long"))]
        return replace(result, fix=result.fix or None, conditions=[*dict.fromkeys([*conditions, *reading.assumptions])])

    def confirmed(self, name: str, place: Passage, reading: Reading) -> Checked | None:
        """None if the judge finds fault with what the screen let through."""
        result = self.judged(name, place, reading)
        if result.verdict in WRONG or result.code == "defined-nowhere" or not reading.sides:
            return None
        if reading.liberties and result.verdict != "unproved":
            result = loose(result, place, reading.liberties)
        return Checked(result, (reading.sides,))

    def rejected(self, name: str, place: Passage, blame: Blame) -> Checked | None:
        """None unless the judge confirms the counterexample."""
        reading, notes = blame.reading, []
        if reading.sides:
            result = self.judged(name, place, reading)
            if result.verdict != "refuted" or not result.diagnostic:
                return None
            indexed = any(node.indices for node in reading.context.sides[0].parts)
            result = replace(result, message="the two sides differ", fix=None if indexed else result.fix)
            notes = [*result.diagnostic.notes[-1:]] if result.diagnostic else []
        else:
            result = ClaimResult(name, "ill-shaped", code="shape", message=str(reading.misfit))
        help = result.fix and f"write `{result.fix}`; {_THEN_PROVED}"
        edits: tuple[Edit, ...] = ()
        for mended in filter(None, (blame.in_definition, blame.in_claim)):
            if self.judged(name, mended.place, mended.reading).verdict != "proved":
                continue
            notes[:0] = [f"or else {help}"] * bool(edits)
            text, repair = " ".join(mended.repair.applied(mended.place).split()), mended.repair
            edits = (Edit(mended.place.page.span(repair.start, repair.end), repair.text),)
            help = f"write `{text}` in the definition on line {mended.place.span.line}; {_THEN_PROVED}"
            if mended is blame.in_claim:
                notes[:0] = [str(reading.misfit)] if reading.misfit else []
                result, help = replace(result, message=repair.slip, fix=text), f"write `{text}`; {_THEN_PROVED}"
        product = reading.misfit and reading.misfit.at
        at = place.part(product.start, product.end) if product and product.end > product.start else place
        labels = (Label(at.span, primary=True), *_grounds(reading))
        result.diagnostic = Diagnostic(
            str(result.code), str(result.message), at.span, labels, help, edits, tuple(notes)
        )
        return Checked(result, (reading.sides,) if reading.sides else ())


def _summary(steps: list[ClaimResult]) -> ClaimResult:
    """The first wrong step tells the story, and failing that the worst."""
    understood = [step for step in steps if step.verdict != "skipped"]
    told = min(understood, key=lambda step: 0 if step.verdict in WRONG else VERDICTS.index(step.verdict))
    return replace(
        told,
        steps=[step.verdict for step in steps],
        failed_step=steps.index(told) + 1 if told.verdict in (*WRONG, "unproved") else None,
        conditions=list(dict.fromkeys(condition for step in understood for condition in step.conditions)),
    )


def _grounds(reading: Reading) -> list[Label]:
    """The definitions and shapes that a rejection used."""
    labels = [Label(d.place.span, f"`{d.name}` is defined here") for d in reading.definitions if d.place]
    labels += [Label(shaped.statement.place.span, "this shape is used") for shaped in reading.shapes]
    return list({label.span: label for label in labels}.values())[:_MOST_GROUNDS]
