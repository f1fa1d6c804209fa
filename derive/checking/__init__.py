"""From an input to its results: read it, judge each claim, and say what is wrong with those that fail."""

from .claims import check_claim, check_problem
from .files import check_file, load, load_source
from .settings import Settings
from .steps import Spell

__all__ = ["Settings", "Spell", "check_claim", "check_file", "check_problem", "load", "load_source"]
