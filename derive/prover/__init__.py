"""The symbolic witness."""

from .graph import Unsupported
from .normal.ring import TooLarge
from .outcome import Condition, NoProof, Proof
from .prover import Prover

__all__ = ["Condition", "NoProof", "Proof", "Prover", "TooLarge", "Unsupported"]
