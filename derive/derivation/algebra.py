"""The lines between two equal forms, each with the definitions and the types that it really rests on."""

from collections.abc import Callable, Iterable
from itertools import pairwise

from ..advice.workbench import Workbench, polished
from ..notation.boxes import EMPTY, Box
from ..notation.breaking import width
from ..terms import Term, subterms
from .checks import Grounds
from .program import leaves, opened
from .record import Line, Words, listed, words
from .steps import Step, Steps

LONG = 110  # ems, past which a line in between helps nobody
_TYPES = {
    "Symmetric": "{} is symmetric",
    "PosDef": "{} is symmetric",
    "Binary": "{} is 0 or 1",
    "Simplex": "{} sums to 1",
    "OneHot": "{} is one-hot",
}


class Algebra:
    def __init__(self, steps: Steps, cite: Callable[[Iterable[Step]], Words]) -> None:
        self.steps, self.cite, self.program, self.checks = steps, cite, steps.program, steps.checks

    def between(self, start: Term, end: Term, brief: bool = False) -> list[Line]:
        """Substitute earlier steps, simplify, and meet the end with its own abbreviations opened."""
        grounds, box = self.checks.grounds(start, end), self.program.box
        direct = [Line(EMPTY, box(end), self.reason(grounds))]
        if brief:
            return direct
        ours = [name for name in (grounds.names if grounds else leaves(start)) if self._is_ours(name)]
        theirs = [name for name in grounds.names if name in self.program.backward] if grounds else []
        substituted, spelt = opened(start, ours), opened(end, [*ours, *theirs])
        stages = {box(start): start}
        for term in (substituted, *self._simplified(substituted, spelt), spelt):
            if width(box(term)) < LONG and box(term) != box(end):
                stages.setdefault(box(term), term)
        lines = []
        for before, term in pairwise([*stages.values(), end]):
            found = self.checks.grounds(before, term) if len(stages) > 1 else grounds
            if not found and term is not end and not self.checks.holds(before, term):
                return direct
            lines.append(Line(EMPTY, box(term), self.reason(found)))
        return lines

    def _is_ours(self, name: Term) -> bool:
        return name in self.steps.by_node or name in self.program.helpers

    def _simplified(self, term: Term, goal: Term) -> list[Term]:
        """The term after algebra alone, if that is a real step on the way."""
        bench = Workbench([], leaves(term + goal), None, self.checks.deadline)
        short, cost = bench.simplifier.simplify(term), bench.algebra.cost
        if cost(short) > cost(term) - 1 or short is bench.simplifier.simplify(goal):
            return []
        return [polished(bench.algebra.fit(short, term.shape))]

    def reason(self, grounds: Grounds | None) -> Words:
        if grounds is None:
            return words("expand, and compare entries")
        box, by_node = self.program.box, self.steps.by_node
        names = [box(name) for name in sorted(grounds.names, key=self.program.ages.__getitem__) if name not in by_node]
        few: list[Box | str] = [*names[:4], "others"] if len(names) > 5 else [*names]
        parts = [
            self.cite(by_node[name] for name in grounds.names if name in by_node),
            words("definition{} of {}", "s" * (len(names) > 1), listed(few)) if names else (),
            *[words(_TYPES[value.params["kind"]], box(value)) for value in grounds.types[:2]],
        ]
        found = [part for part in parts if part]
        return words("; ".join(["{}"] * len(found)), *found) or words("rearranging")

    def is_plain(self, form: Term, claimed: Term) -> bool:
        """Equal at a glance: but for the order of terms and factors, and for what a gradient is called."""
        algebra, by_node = self.steps.bench_for(form + claimed).algebra, self.steps.by_node
        short = opened(claimed, (), lambda name: by_node[name].short if name in by_node else name)
        return algebra.read(form) == algebra.read(short)

    def as_written(self, shown: Term, written: Term) -> list[Line]:
        """The last line, where the user's spelling has macros or derivatives that the working has opened."""
        box = self.program.box
        calls = [self.program.symbols[t.params["macro"].name] for t in subterms(written, into_names=False) if t.op == "call"]
        why = words("definition of {}", listed(list(dict.fromkeys(calls))[:4])) if calls else ()
        return [] if box(shown) == box(written) else [Line(EMPTY, box(written), why)]
