"""A progress bar, on standard error, once a run in a terminal has gone on long enough to want one."""

from __future__ import annotations

import sys
from time import monotonic
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_DELAY, _PERIOD = 1.0, 0.1  # seconds


class ProgressBar:
    def __init__(self, files: int) -> None:
        self.files, self.start, self.due = files, monotonic(), monotonic() + _DELAY
        self.bar: Progress | None = None

    def show(self, done: float) -> None:
        if monotonic() < self.due or not sys.stderr.isatty():
            return
        from rich.console import Console
        from rich.progress import Progress

        if self.bar is None:
            columns = Progress.get_default_columns()[:3]  # the words, the bar and the percentage
            self.bar = Progress(*columns, console=Console(stderr=True), auto_refresh=False, transient=True)
            self.bar.add_task("checking", total=self.files)
            self.bar.start()
        count = f", {int(done)} of {self.files} files" * (self.files > 1)
        words = f"checking for {monotonic() - self.start:.0f} s{count}"
        self.bar.update(self.bar.task_ids[0], completed=done, description=words, refresh=True)
        self.due = monotonic() + _PERIOD

    def close(self) -> None:
        """Takes the bar off the screen, until it is next shown."""
        if self.bar:
            self.bar.stop()
            self.bar = None
