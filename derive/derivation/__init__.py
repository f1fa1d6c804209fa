"""Derivations for people: each claim worked from the forward pass, in steps that have all been checked."""
