"""The symbolic witness."""

from .formula import Formula, Letter
from .graph import Unsupported
from .normal.ring import TooLarge
from .outcome import Condition, NoProof, Proof
from .prover import Prover

__all__ = ["Condition", "Formula", "Letter", "NoProof", "Proof", "Prover", "TooLarge", "Unsupported"]
