from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    timeout: float = 10.0  # seconds for each claim
    strict: bool = False  # `loose` and `skipped` count against the exit status
    shapes_only: bool = False  # a well-shaped claim is `skipped`, not judged
    allow_empty: bool = False  # checking no claim at all is not an error

    def __post_init__(self) -> None:
        if not isinstance(self.seed, int) or self.seed < 0:
            raise ValueError(f"the seed is a whole number, 0 or more, not {self.seed!r}")
        if not self.timeout > 0:
            raise ValueError(f"the timeout is a positive number of seconds, not {self.timeout!r}")
