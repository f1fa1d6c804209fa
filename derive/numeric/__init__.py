"""The numeric witness. It evaluates what the user wrote, and shares no derivative rule or rewrite with the prover."""

from .arithmetic import TooLarge
from .comparison import Outcome
from .sampler import Sampler
from .witness import Bench, Finding, Witness

__all__ = ["Bench", "Finding", "Outcome", "Sampler", "TooLarge", "Witness"]
