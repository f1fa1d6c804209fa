"""The reader of NumPy and torch code. It runs the user's functions on symbols, which build terms as they go."""

from .programs import Backward, Gradient, TorchFunction
from .trace import Subject, Trace, subject_of, trace, trace_cases

__all__ = ["Backward", "Gradient", "Subject", "TorchFunction", "Trace", "subject_of", "trace", "trace_cases"]
