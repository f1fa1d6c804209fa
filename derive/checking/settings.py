from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    timeout: float = 10.0  # seconds for each claim
    strict: bool = False  # `loose` and `skipped` count against the exit status
    shapes_only: bool = False  # a well-shaped claim is `skipped`, not judged
