"""The Python API: the command's results, as objects."""

import os
from dataclasses import dataclass, field

from .checking import Settings, check_file, check_problem
from .checking.targets import expand
from .report import WRONG, ClaimResult, FileResult


@dataclass
class Report:
    files: list[FileResult]
    settings: Settings = field(default_factory=Settings)

    @property
    def claims(self) -> list[ClaimResult]:
        return [claim for file in self.files for claim in file.claims]

    @property
    def status(self) -> int:
        """The command's exit status."""
        verdicts = {claim.verdict for claim in self.claims}
        if any(claim.internal for claim in self.claims):
            return 4
        if any(file.errors for file in self.files) or not verdicts:
            return 2
        if verdicts & set(WRONG) or any(file.faults for file in self.files):
            return 1
        return 3 if "unproved" in verdicts else 0

    @property
    def ok(self) -> bool:
        return self.status == 0

    def raise_for_failure(self) -> None:
        if not self.ok:
            raise AssertionError("\n".join(f"{c.name}: {c.verdict}: {c.message}" for c in self.claims))


def check(path: str | os.PathLike[str], *, seed: int = 0, timeout: float = 10.0) -> Report:
    settings = Settings(seed, timeout)
    return Report([check_file(file, settings) for file in expand([path])], settings)


def check_source(text: str, *, seed: int = 0, timeout: float = 10.0) -> Report:
    from .readers.proof import read_proof

    settings = Settings(seed, timeout)
    return Report([check_problem(read_proof(text, "<source>"), settings)], settings)
