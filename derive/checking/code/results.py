"""Each gradient's verdict over all cases, put into words: the line at fault, the slip, and the fix as code."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from time import monotonic

from ...budget import Deadline
from ...notation.code import numpy_text, torch_text
from ...readers.code import trace
from ...report import VERDICTS, WRONG, ClaimResult
from ...terms import Claim, Diagnostic, Label, Problem, Span, dim, shape_text
from ...verdicts import Decision
from .. import failures
from ..reasons import by_decision
from ..settings import Settings
from ..steps import Step, label
from ..watchdog import watched
from .fixes import Search
from .source import edited_statement, place, statement_at
from .verdicts import Case, Outcome
from .witness import Witness

UNROLLED = 3  # the size at which a loop that does not generalise is looked into
MOST_LABELS = 4


class Results:
    def __init__(self, cases: list[Case], start: Span | None, settings: Settings) -> None:
        self.cases, self.start, self.settings = cases, start, settings
        subject = cases[0].trace.subject
        returned = (list(sample.gradients) for case in cases for sample in case.witness.samples if sample.gradients)
        self.names = next(returned, subject.program.wrt or subject.continuous)
        self.seconds = dict.fromkeys(self.names, 0.0)
        self.outcomes = {name: self._decided(name) for name in self.names}
        self._searches: dict[Case, Search] = {}

    def claims(self) -> list[ClaimResult]:
        """A fault that several gradients share is explained once."""
        results, told = [self._result(name) for name in self.names], {}
        for result in results:
            if (shown := result.diagnostic) and (shown.edits or result.verdict == "ill-shaped"):
                first = told.setdefault((shown.span, shown.edits, result.message), result.name)
                if first != result.name:
                    result.diagnostic = shown._replace(help=f'see the gradient of "{first}"', edits=(), notes=())
        return results

    def _decided(self, name: str) -> tuple[Case, Outcome]:
        """The worst over the cases."""
        start, deadline, outcomes = monotonic(), Deadline(self.settings.timeout), []
        for case in self.cases:
            try:
                outcome = watched(partial(self._in_case, case, name, deadline), deadline.end - monotonic())
            except failures.CAUGHT as error:
                failure = failures.of_exception(error)
                outcome = Outcome(Decision("unproved", failure.code, failure.reason, internal=failure.code == "internal"))
            outcomes.append((case, outcome))
            if outcome.decision.verdict in WRONG:
                break
        self.seconds[name] = monotonic() - start
        return min(outcomes, key=lambda pair: VERDICTS.index(pair[1].decision.verdict))

    def _in_case(self, case: Case, name: str, deadline: Deadline) -> Outcome:
        outcome = case.decide(name, deadline)
        if outcome.decision.code != "untraced" or not outcome.cause or not (unrolled := self._unrolled):
            return outcome
        closer = unrolled[1].decide(name, deadline)
        if closer.decision.verdict == "proved":
            notes = (*outcome.cause.notes, f"it is proved for {unrolled[0]} and all other sizes")
            return outcome._replace(cause=outcome.cause._replace(notes=notes))
        return closer._replace(cause=outcome.cause) if closer.decision.verdict == "refuted" else outcome

    @cached_property
    def _unrolled(self) -> tuple[str, Case] | None:
        """The program with one size made literal, if it can then be traced to its end."""
        subject = self.cases[0].trace.subject
        for name in self.cases[0].witness.samples[0].sizes:
            pinned = trace(subject.where({name: dim(UNROLLED)}))
            if pinned.gradients and not any(map(pinned.obstacle, pinned.gradients)):
                witness = Witness(pinned.subject, self.settings.seed, Deadline(self.settings.timeout))
                fixed = [f"{old} = {new}" for old, new in pinned.subject.sizes.items() if not new.names]
                return ", ".join(fixed), Case(pinned, witness, self.cases[0].judge)
        return None

    def _result(self, name: str) -> ClaimResult:
        case, (decision, cause) = self.outcomes[name]
        gradient, subject = case.trace.gradients.get(name), self.cases[0].trace.subject
        span = (cause and cause.span) or (gradient and gradient.span) or self.start
        claim = Claim(name, (), span, places=(None, span))  # type: ignore[arg-type]
        step = Step(Problem(""), claim, 1, torch_text if subject.library == "torch" else numpy_text, ("true", "returned"))
        result = replace(by_decision(step, decision), steps=[decision.verdict])
        if len(self.cases) == 1:
            result.shape = shape_text(subject.inputs[name].shape)
        if decision.verdict in (*WRONG, "unproved"):
            start, message = monotonic(), decision.message or ""
            if example := decision.counterexample:
                message = result.message = f"the code returns {example.rhs} where the true gradient is {example.lhs}"
            shown = result.diagnostic or Diagnostic(decision.code or "", "", span, label(span, primary=True))
            result.diagnostic = shown._replace(message=message)
            if gradient and gradient.op == "zeros" and not gradient.span:
                result.diagnostic = result.diagnostic._replace(labels=label(span, "returns None, which means 0", True))
            if cause and decision.verdict == "refuted":
                result.diagnostic = result.diagnostic._replace(labels=label(cause.span, cause.message), help=cause.help)
            elif cause:
                result.diagnostic = cause._replace(span=span, labels=label(span, primary=True))
            if decision.verdict in WRONG:
                with suppress(*failures.CAUGHT):
                    watched(partial(self._blame, result, case), self.settings.timeout)
            result.diagnostic = result.diagnostic._replace(message=f'gradient of "{name}": {result.diagnostic.message}')
            span, result.failed_step = result.diagnostic.span, 1
            self.seconds[name] += monotonic() - start
        if span:
            result.line, result.column, result.end_line = span.line, span.column, span.end_line
        return replace(result, seconds=self.seconds[name])

    def _search(self, case: Case) -> Search:
        if case not in self._searches:
            wrong = [name for name, (_, outcome) in self.outcomes.items() if outcome.decision.verdict in WRONG]
            self._searches[case] = Search(case, wrong)
        return self._searches[case]

    def _blame(self, result: ClaimResult, case: Case) -> None:
        """Narrows the diagnostic down, step by step, so that running out of time keeps what has been found."""
        assert result.diagnostic
        name, deadline, sizes = result.name, Deadline(self.settings.timeout), "all sizes"
        general = search = self._search(case)
        lines = search.suspects(name, deadline)
        if result.verdict == "refuted" and case.trace.obstacle(name):
            if not self._unrolled:
                lines = lines if case.trace.gradients else []
            else:
                sizes, search = f"{self._unrolled[0]} and all other sizes", self._search(self._unrolled[1])
                lines = search.suspects(name, deadline)
        if lines and result.verdict == "refuted" and not search.trace.obstacle(name):
            places = [place(node, line.path) if (node := statement_at(line)) else line for line in lines[:MOST_LABELS]]
            words = ["it goes wrong here", *["or here"] * MOST_LABELS] if len(lines) <= MOST_LABELS else [""] * MOST_LABELS
            labels = [Label(span, text, span is places[0]) for span, text in zip(sorted(places), words)]
            result.diagnostic = result.diagnostic._replace(span=places[0], labels=tuple(labels), help=None)
        if proposal := search.fix(name, lines, deadline):
            edit, slip, help = proposal
            if len(self.cases) > 1:
                sizes = "all sizes that take the same branches"
            elif search is not general and general.proves(edit, name, general.subject, deadline):
                sizes = "all sizes"
            result.fix = edited_statement(edit) if sizes == "all sizes" else None
            changed = {"help": f"{help}; the gradient is then proved for {sizes}", "edits": (edit,)}
            if result.verdict == "refuted" and slip:
                result.message = slip
                changed |= {"message": slip, "span": edit.span, "labels": (Label(edit.span, primary=True),)}
            elif slip:
                changed["labels"] = (*result.diagnostic.labels, Label(edit.span, slip))
            result.diagnostic = result.diagnostic._replace(**changed)
