"""What the functions of NumPy, torch and Python mean, each written once. Importing a family registers it."""

from . import arithmetic, chance, creation, functions, indexing, layers, moves, products, python, reductions

__all__ = [
    "arithmetic",
    "chance",
    "creation",
    "functions",
    "indexing",
    "layers",
    "moves",
    "products",
    "python",
    "reductions",
]
