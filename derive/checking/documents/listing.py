"""How a document was read, as a proof file.

Each claim has a reading of its own. Values that two readings agree on are written once; where they differ, the later
one gets a number after its name.
"""

from collections.abc import Hashable
from dataclasses import replace
from itertools import count
from keyword import iskeyword

from ...notation.proof import as_side, proof_text
from ...terms import OPS, Function, Term, subterms
from .results import Checked


def listing(title: str, results: list[Checked]) -> str:
    terms = list(subterms(*(side for _, steps in results for sides in steps for side in sides)))
    axes = {name for term in terms if term.op == "variable" for size in term.shape for name in size.names}
    counts = sorted({name for term in terms if term.op == "size" for name in term.params["dim"].names} - axes)
    file = _File({*axes, *counts})
    file.lines += [f"{file.fresh(f'some_{count}')}: Real({count})  # which makes {count} a size" for count in counts]
    for result, steps in results:
        place = f"cell {result.cell}, " * (result.cell is not None) + f"line {result.line}"
        file.comment(
            "", f"{place}: {result.formula}", f"{result.verdict}: {result.message}" if result.message else None
        )
        for sides in steps:
            left, right = (as_side(side, proof_text) for side in file.declare(sides))
            name = file.fresh(place, ", part ")
            file.lines.append(f'assert {left} == {right}, "{name}"')
    return "\n".join([f"# {' '.join(title.split())}, as it was read", *file.lines, ""])


class _File:
    def __init__(self, dims: set[str]) -> None:
        self.lines: list[str] = []
        self.taken = {*dims, *OPS, "shape", "np"}
        self.terms: dict[Hashable, Term] = {}
        self.functions: dict[tuple[str, str], Function] = {}

    def comment(self, *texts: str | None) -> None:
        self.lines += [text and f"# {' '.join(text.split())}" for text in texts if text is not None]

    def fresh(self, name: str, joint: str = "_") -> str:
        numbered = (f"{name}{joint}{number}" if number > 1 else name for number in count(1))
        name = next(text for text in numbered if text not in self.taken and not iskeyword(text))
        self.taken.add(name)
        return name

    def declare(self, sides: tuple[Term, Term]) -> list[Term]:
        """The same terms over this file's names, of which the new ones are declared or defined."""
        same: dict[Term, Term] = {}
        for term in subterms(*sides):
            args = [same[arg] for arg in term.args]
            params = (
                {**term.params, "function": self.function(term.params["function"])}
                if term.op == "apply"
                else term.params
            )
            key = term.op, repr(params), *args
            if key not in self.terms:
                renamed = {"name": self.fresh(term.name.rstrip("_"))} if term.name else {}
                self.terms[key] = new = Term(term.op, tuple(args), {**params, **renamed})
                self.lines += [_introduction(new)] if new.name else []
            same[term] = self.terms[key]
        return [same[side] for side in sides]

    def function(self, function: Function) -> Function:
        if (key := (function.name, function.into)) not in self.functions:
            self.functions[key] = new = replace(function, name=self.fresh(function.name))
            self.lines.append(f"{new.name}: Function" + f"(into={new.into})" * (new.into != "Real"))
        return self.functions[key]


def _introduction(value: Term) -> str:
    if value.args:
        return f"{value.name} = {proof_text(value.args[0])}"
    axis = [] if value.params["axis"] is None else [f"axis={value.params['axis']}"]
    details = ", ".join([*map(str, value.shape), *axis])
    return f"{value.name}: {value.params['kind']}" + f"({details})" * bool(details)
