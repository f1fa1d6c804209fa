"""The Python API: the command's results, as objects."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .checking import Settings, check_file, check_problem, load_source
from .checking.targets import Target, expand
from .report import ClaimResult, FileResult
from .writers.findings import file_findings, total
from .writers.styled import Page, plain
from .writers.terminal import file_lines

if TYPE_CHECKING:
    from .readers.code import Backward

NOTHING_CHECKED = "no claim was checked"


@dataclass(repr=False)
class Report:
    files: list[FileResult]
    settings: Settings = field(default_factory=Settings)

    @property
    def claims(self) -> list[ClaimResult]:
        return [claim for file in self.files for claim in file.claims]

    @property
    def is_empty(self) -> bool:
        """No claim was checked, and the settings do not allow that."""
        return not self.settings.allow_empty and all(claim.outcome == "skipped" for claim in self.claims)

    @property
    def status(self) -> int:
        """The command's exit status."""
        statuses = {claim.status(self.settings.strict) for claim in self.claims} | {2 if self.is_empty else 0}
        statuses.update(finding.status for file in self.files for finding in file_findings(file))
        return min(statuses, key=(4, 2, 1, 3, 0).index)

    @property
    def ok(self) -> bool:
        return self.status == 0

    def __bool__(self) -> bool:
        """So that `assert report` cannot pass by mistake."""
        return self.ok

    def raise_for_failure(self) -> None:
        """Raises an `AssertionError` that carries the diagnostics, unless the report is `ok`."""
        __tracebackhide__ = True  # pytest then shows the caller
        if not self.ok:
            raise AssertionError(self.text(quiet=True) + f"\n{NOTHING_CHECKED}" * self.is_empty)

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"<Report {plain([total(self.files)]).rstrip()}>"

    def _repr_markdown_(self) -> str:
        from .writers.markdown import markdown_report

        return markdown_report(self.files, self.text(quiet=True))

    def text(self, *, quiet: bool = False) -> str:
        """What the command prints. `quiet` leaves out the list of claims."""
        lines = [line for f in self.files for line in file_lines(f, Page(), strict=self.settings.strict, quiet=quiet)]
        return plain([*lines, total(self.files)]).rstrip()


def check(
    target: Target, *others: Target, seed: int = 0, timeout: float = 10, strict: bool = False, shapes_only: bool = False
) -> Report:
    """Checks files, folders or built-in proofs, as `derive check` does. Unreadable input is in the report too."""
    settings = Settings(seed, timeout, strict, shapes_only)
    return Report([check_file(path, settings) for path in expand([target, *others])], settings)


def check_source(text: str, *, seed: int = 0, timeout: float = 10, shapes_only: bool = False) -> Report:
    """Checks the text of a proof file."""
    settings = Settings(seed, timeout, shapes_only=shapes_only)
    return Report([check_problem(load_source(text, "<source>"), settings)], settings)


def check_backward(
    forward: Callable[..., Any],
    backward: Callable[..., Any],
    inputs: Mapping[str, Any],
    wrt: str | Sequence[str] | None = None,
    *,
    seed: int = 0,
    timeout: float = 10,
) -> Report:
    """Checks `backward(dout, cache)` against `out, cache = forward(*inputs)`, for all sizes.

    `inputs` maps each argument's name, in order, to a declaration such as `"Real(m, d)"`, or to a value to pass as it
    is. `backward` returns a gradient for each name in `wrt`, by default the leading inputs.
    """
    from .readers.code import Backward

    return _check_code(Backward(forward, backward, wrt), inputs, Settings(seed, timeout))


def check_gradient(
    objective: Callable[..., Any],
    gradient: Callable[..., Any],
    inputs: Mapping[str, Any],
    wrt: str | Sequence[str],
    *,
    seed: int = 0,
    timeout: float = 10,
) -> Report:
    """Checks that `gradient(*inputs)` is the gradient of the number `objective(*inputs)` in the input `wrt`."""
    from .readers.code import Gradient

    return _check_code(Gradient(objective, gradient, wrt), inputs, Settings(seed, timeout))


def check_function(function: Any, inputs: Mapping[str, Any], *, seed: int = 0, timeout: float = 10) -> Report:
    """Checks the `backward` of a `torch.autograd.Function` against its `forward`."""
    from .readers.code import TorchFunction

    return _check_code(TorchFunction(function), inputs, Settings(seed, timeout))


def _check_code(program: "Backward", inputs: Mapping[str, Any], settings: Settings) -> Report:
    from .checking.code import check_program

    return Report([check_program(program, inputs, settings)], settings)
