"""Hand-written backward code: trace it, run it, judge each gradient, and point at the line of a wrong one."""

from .modules import check_module
from .programs import check_program

__all__ = ["check_module", "check_program"]
