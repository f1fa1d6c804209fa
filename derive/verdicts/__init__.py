"""Weighs the two witnesses against each other, and gives each step of a claim its verdict."""

from .judge import Decision, Judge

__all__ = ["Decision", "Judge"]
