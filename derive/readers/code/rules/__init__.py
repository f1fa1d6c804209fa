"""What the functions of NumPy, torch and Python mean, each written once. Importing a family registers it."""

from . import (
    arithmetic,
    chance,
    creation,
    functions,
    indexing,
    layers,
    losses,
    moves,
    products,
    python,
    reductions,
    special,
)  # fmt: skip

__all__ = [
    "arithmetic", "chance", "creation", "functions", "indexing", "layers", "losses", "moves", "products", "python",
    "reductions", "special",
]  # fmt: skip
