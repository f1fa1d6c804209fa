"""A cooperative time limit, which needs neither signals nor processes. Long loops call `Deadline.check`."""

from math import inf
from time import monotonic


class OutOfTime(Exception):
    pass


class Deadline:
    def __init__(self, seconds: float = inf) -> None:
        self.end = monotonic() + seconds

    def check(self) -> None:
        if monotonic() > self.end:
            raise OutOfTime
