"""The reader of `.proof` files. They are written in a subset of Python, which is parsed and never run."""

from .statements import read_declaration, read_proof

__all__ = ["read_declaration", "read_proof"]
