"""Proves gradient derivations for all sizes."""
