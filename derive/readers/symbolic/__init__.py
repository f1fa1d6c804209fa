"""The reader of claims that are stated as SymPy matrix expressions, and the way back from terms to SymPy."""

from .module import read_module, read_statements
from .writing import to_sympy

__all__ = ["read_module", "read_statements", "to_sympy"]
