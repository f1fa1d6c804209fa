"""Repairs for wrong claims, and gradients in textbook form. All of it only proposes: the judge has the last word."""

from .diagnosis import advise
from .presentation import LONGEST
from .records import Advice, Change, Gradient
from .textbook import gradients

__all__ = ["LONGEST", "Advice", "Change", "Gradient", "advise", "gradients"]
