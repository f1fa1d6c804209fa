"""Derivations from Python. In Jupyter they, and reports, display as mathematics."""

from dataclasses import dataclass

from .checking import Settings
from .checking.files import load_source, open_file
from .checking.targets import Target, resolve
from .derivation.document import derivation
from .derivation.record import Derivation
from .report import FileResult
from .writers.explain import Explainer
from .writers.html import html_page
from .writers.latex import latex_document
from .writers.markdown import markdown_document
from .writers.styled import plain


@dataclass(frozen=True, repr=False)
class Explanation:
    derivation: Derivation

    def latex(self, *, fragment: bool = False) -> str:
        return latex_document(self.derivation, fragment=fragment)

    def markdown(self) -> str:
        return markdown_document(self.derivation)

    def html(self) -> str:
        return html_page([self.derivation])

    def __str__(self) -> str:
        return plain(Explainer(100, "utf-8").lines(self.derivation)).rstrip()

    __repr__, _repr_markdown_ = __str__, markdown


def explain(
    target: Target | FileResult, claim: str | None = None, *, brief: bool = False, seed: int = 0, timeout: float = 10
) -> Explanation:
    """The derivation of one claim, by its name or line, or of all. `target` is a file, a built-in proof, or one of
    the `files` of a report. Raises InputError if there is no such claim."""
    settings = Settings(seed, timeout)
    source = (target.problem or target) if isinstance(target, FileResult) else open_file(resolve(target), settings)
    return Explanation(derivation(source, settings, claim, brief=brief, curves=True))


def explain_source(
    text: str, claim: str | None = None, *, brief: bool = False, seed: int = 0, timeout: float = 10
) -> Explanation:
    """The same, for the text of a proof file."""
    source = load_source(text, "<source>")
    return Explanation(derivation(source, Settings(seed, timeout), claim, brief=brief, curves=True))
