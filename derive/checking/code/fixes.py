"""The search for an edit to the user's source that makes a gradient right.

The adviser finds repairs on terms, and each is written back at the expression that it came from. A line that runs
more than once needs the same edit each time, so there the adviser's table of slips is tried on the line itself. Either
way an edit is offered only once the edited source has been traced again and proved.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import chain, islice

import numpy as np

from ...advice import advise
from ...advice.edits import Vocabulary, edits
from ...budget import Deadline
from ...numeric import TooLarge
from ...readers.code import Subject, Trace, trace
from ...readers.code.session import Seen
from ...readers.code.values import same
from ...terms import Claim, Dim, Edit, Problem, Span, Term, sides_fit, substitute, subterms
from .slips import Proposal, slips
from .source import Scope, edited, place, scope_at, statement_at, text_at, unbracketed, within, written
from .suspects import suspects
from .verdicts import Case

MOST_SUSPECTS, MOST_TRACES = 6, 150


class Search:
    """For the wrong gradients of one case."""

    def __init__(self, case: Case, wrong: Sequence[str]) -> None:
        self.case, self.wrong, self.subject = case, wrong, case.trace.subject
        self.trace = trace(self.subject, watch=True)
        self.seen = [s for s in self.trace.session.seen or () if (s.span.path, s.span.line) not in self.trace.session.forward_lines]
        self.sample = next((sample for sample in case.witness.samples if sample.defined), None)
        self.found: list[Proposal] = []
        self._traces: dict[Edit, Trace] = {}

    def suspects(self, name: str, deadline: Deadline) -> list[Span]:
        if obstacle := self.trace.obstacle(name):
            return [obstacle.span] if obstacle.span else []
        if not self.sample:
            return []
        return suspects(self.trace, name, self.wrong, self.sample.sampler(self.trace), deadline)[:MOST_SUSPECTS]

    def fix(self, name: str, lines: Sequence[Span], deadline: Deadline) -> Proposal | None:
        if not (self.sample and any(self.trace.outputs)):
            return None
        small, large = self._advised(name, deadline)
        stages = [
            self.found,
            (proposal for line in lines for proposal in slips(line, self.subject.library)),
            small,
            islice(self._tabled(lines), MOST_TRACES),
            large,
        ]
        for proposal in chain(*stages):
            deadline.check()
            if self._agrees(proposal.edit, name) and self.proves(proposal.edit, name, self.subject, deadline):
                if proposal not in self.found:
                    self.found.append(proposal := proposal._replace(edit=unbracketed(proposal.edit)))
                return proposal
        return None

    def proves(self, edit: Edit, name: str, subject: Subject, deadline: Deadline) -> bool:
        mended = self._mended(edit) if subject is self.subject else trace(subject, edited(edit))
        sides = None if mended.obstacle(name) else mended.sides(name)
        if not (sides and sides_fit(*sides)):
            return False
        return self.case.judge.decide(*sides, deadline=deadline, brief=True).verdict in ("proved", "approximate")

    def _mended(self, edit: Edit) -> Trace:
        if edit not in self._traces:
            self._traces[edit] = trace(self.subject, edited(edit))
        return self._traces[edit]

    @cached_property
    def _truths(self) -> dict[str, np.ndarray]:
        assert self.sample
        sampler, inputs = self.sample.sampler(self.trace), self.subject.inputs
        return {name: sampler.value(self.trace.derivative(inputs[name])) for name in self.subject.continuous}

    def _agrees(self, edit: Edit, name: str) -> bool:
        """The numbers say that the edit mends this gradient, and spoils none that was right."""
        assert self.sample
        mended = self._mended(edit)
        sampler = self.sample.sampler(mended)
        for other in [name, *[other for other in self.trace.gradients if other not in self.wrong]]:
            if mended.obstacle(other):
                if other == name or not self.trace.obstacle(other):
                    return False
                continue
            try:
                value, truth = sampler.value(mended.gradients[other]), self._truths[other]
            except TooLarge:
                return False
            if value.size != truth.size or not np.allclose(value.ravel(), truth.ravel(), 1e-5, 1e-7):
                return False
        return True

    @cached_property
    def _names(self) -> Scope:
        """For words about the pass as a whole: each value as the code last called it."""
        return {key: text for seen in self.seen for key, text in scope_at(seen, self.seen).items()}

    def _replacing(self, seen: Seen, term: Term) -> Edit:
        """A part of the term that has the value of something in scope goes by that name."""
        assert self.sample
        scope, sampler = scope_at(seen, self.seen), self.sample.sampler(self.trace)
        known = [value for value in seen.scope if isinstance(value, Term) and value.shape and not value.fault]
        for part in subterms(term):
            if part.args and part not in scope and not part.fault:
                twins = (value for value in known if value.shape == part.shape and sampler.agree(value, part))
                scope |= {part: scope[twin] for twin in islice(twins, 1)}
        return Edit(seen.span, f"({written(term, scope, self.subject.library)})")

    def _advised(self, name: str, deadline: Deadline) -> tuple[Iterator[Proposal], Iterator[Proposal]]:
        """The adviser's repair where a value is computed; and, second best, where it is used or written anew."""

        @cache
        def rewrites() -> list[tuple[bool, Proposal]]:
            return list(self._rewrites(name, deadline))

        def those(best: bool) -> Iterator[Proposal]:
            yield from (proposal for is_best, proposal in rewrites() if is_best == best)

        return those(True), those(False)

    def _rewrites(self, name: str, deadline: Deadline) -> Iterator[tuple[bool, Proposal]]:
        if self.trace.obstacle(name) not in (None, self.trace.misfit) or not (sides := self.trace.sides(name)):
            return
        if sides[1].op == "named" and any(seen.term is sides[1].args[0] for seen in self.seen):
            sides = sides[0], sides[1].args[0]
        values = {text: term for term, text in self._names.items() if isinstance(term, Term) and term.name}
        spell = partial(written, scope=self._names, library=self.subject.library)
        advice = advise(Problem("", values=values), Claim(name, sides), 1, None, self.case.judge, deadline, spell)
        if not advice.changes:
            return
        definition = advice.changes[0].definition
        whole = definition.args[0] if definition else sides[1]
        slip = re.sub(r"in the definition of `.*?`, ", "", advice.slip or "") or None
        for old, new in reversed(list(_narrowed(whole, substitute(whole, {change.old: change.new for change in advice.changes})))):
            for seen in [seen for seen in self.seen if seen.term is old][:4]:
                edit = self._replacing(seen, new)
                words = slip, advice.help or ""
                if not (advice.small and any(change.old in subterms(old, into_names=False) for change in advice.changes)):
                    text = unbracketed(edit).text
                    words = f"`{text_at(seen.span)}` stands where `{text}` belongs", f"write `{text}`"
                yield advice.small and bool(new.name or not old.name), Proposal(edit, *words)

    def _tabled(self, lines: Sequence[Span]) -> Iterator[Proposal]:
        """Each slip in the adviser's table at each expression of the lines, the smallest first."""
        spans = [place(node, line.path) for line in lines if (node := statement_at(line))]
        sites = {seen.span: seen for seen in self.seen[::-1] if any(within(seen.span, span) for span in spans)}
        found = []
        for seen in sites.values():
            names = [key for key in seen.scope if isinstance(key, Term)]
            words = Vocabulary(names, [key for key in seen.scope if isinstance(key, Dim) and key.names], False)
            parent = next((s.term for s in sites.values() if seen.term in s.term.args and not s.term.name), None)
            reshapes = bool(self.trace.misfit) or any(not sides_fit(*s) for n in self.wrong if (s := self.trace.sides(n)))
            for edit in edits(seen.term, parent, words):
                if not edit.new.fault and (reshapes or edit.new.shape == seen.term.shape):
                    found.append((seen, edit))
        for seen, edit in sorted(found, key=lambda pair: pair[1].size):
            scope = scope_at(seen, self.seen)
            old, new, *quoted = (written(t, scope, self.subject.library) for t in (seen.term, edit.new, *edit.quoted))
            slip, help = (words.format(*quoted, old=old, new=new) for words in (edit.slip, edit.help))
            yield Proposal(Edit(seen.span, f"({new})"), slip, help)


def _narrowed(old: Term, new: Term) -> Iterator[tuple[Term, Term]]:
    """The same change, told of ever smaller parts of `old`, and into the definition of a name that it replaces."""
    while True:
        yield old, new
        if old.op == "named" and not new.name:
            old, new = old.args[0], substitute(new, {old: old.args[0]})
            continue
        differing = [(a, b) for a, b in zip(old.args, new.args) if not same(a, b)]
        if old.name or old.op != new.op or old.params != new.params or len(old.args) != len(new.args) or len(differing) != 1:
            return
        old, new = differing[0]
