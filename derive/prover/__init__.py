"""The symbolic witness."""

from .formula import Formula, Letter
from .outcome import Condition, NoProof, Proof

__all__ = ["Condition", "Formula", "Letter", "NoProof", "Proof"]
