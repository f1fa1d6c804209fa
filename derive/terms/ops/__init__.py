"""The operations, by family. Importing a family registers it in `OPS`."""

from . import calculus, entrywise, indexing, leaves, linear, reductions, structure

__all__ = ["calculus", "entrywise", "indexing", "leaves", "linear", "reductions", "structure"]
