"""The verdict on one gradient, from the trace and from the real runs.

A tracer that misreads code would prove the wrong thing, so the judge's word on the trace counts only where the real
functions bear the trace out. Without a faithful trace, finite differences alone can refute a gradient, but never
prove one.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from ...budget import Deadline
from ...readers.code import Trace
from ...readers.code.session import raised_at
from ...readers.code.trace import error_text
from ...terms import Diagnostic, shape_text, sides_fit
from ...verdicts import Decision, Judge
from .witness import COARSE, Sample, Witness

_ABOUT_SHAPES = re.compile(r"shape|size|dimension|broadcast|axis|axes|aligned|indices|out of bounds|unpack", re.I)


class Outcome(NamedTuple):
    decision: Decision
    cause: Diagnostic | None = None  # the place that stopped the trace or the run, and what happened there


def sizes_text(sizes: Mapping[str, int]) -> str:
    return ", ".join(f"{name} = {size}" for name, size in sizes.items())


class Case:
    """The program at the sizes that one trace covers."""

    def __init__(self, trace: Trace, witness: Witness, judge: Judge) -> None:
        self.trace, self.witness, self.judge = trace, witness, judge

    @property
    def excluded(self) -> bool:
        """The forward pass itself turns these sizes down."""
        errors = [sample.error for sample in self.witness.samples if not sample.outputs]
        return self.trace.refused and len(errors) == len(self.witness.samples)

    def declared(self, sizes: Mapping[str, int]) -> dict[str, int]:
        """The sizes of the case, as those of the declarations."""
        return {name: size.at({**self.witness.samples[0].sizes, **sizes}) for name, size in self.trace.subject.sizes.items()}

    def decide(self, name: str, deadline: Deadline) -> Outcome:
        outcome = self._crash(name) or self._traced(name, deadline)
        if example := outcome.decision.counterexample:
            example = replace(example, dims=self.declared(example.dims))
            return outcome._replace(decision=replace(outcome.decision, counterexample=example))
        return outcome

    def _at(self, sample: Sample) -> str:
        return f" at {sizes_text(self.declared(sample.sizes))}" if sample.sizes else ""

    def _crash(self, name: str) -> Outcome | None:
        """The code raises, or returns the wrong shape. The forward pass may turn sizes down, if it means to."""
        samples, trace = self.witness.samples, self.trace
        misfit = trace.misfit
        for sample in samples:
            forward_counts = misfit or not any(other.outputs for other in samples)
            if sample.error and (sample.defined or (forward_counts and not sample.outputs)):
                message = f"the code raises {error_text(sample.error)}{self._at(sample)}"
                cause = Diagnostic("raises", message, raised_at(sample.error))
                about_shapes = isinstance(sample.error, ValueError | RuntimeError | IndexError)
                if about_shapes and (misfit or _ABOUT_SHAPES.search(str(sample.error))):
                    cause = misfit._replace(notes=(message,)) if misfit else cause
                    return Outcome(Decision("ill-shaped", cause.code, cause.message), cause)
                return Outcome(Decision("unproved", "raises", message), cause)
            if sample.defined and not sample.usable(name):
                sides = trace.sides(name)
                if sides and not (sides[0].fault or sides[1].fault or sides_fit(*sides)):
                    wanted, got, where = *(shape_text(side.shape) for side in sides or ()), ""
                else:
                    wanted, got, where = sample.input(name).shape, sample.gradients[name].shape, self._at(sample)
                message = f"the gradient has shape {got}, but `{name}` has shape {wanted}{where}"
                return Outcome(Decision("ill-shaped", "gradient-shape", message))
        return None

    def _traced(self, name: str, deadline: Deadline) -> Outcome:
        trace, witness = self.trace, self.witness
        if not witness.usable(name):
            return Outcome(Decision("unproved", "defined-nowhere", "the outputs are not finite at any point that was tried"))
        sides = trace.sides(name)
        obstacle = trace.obstacle(name)
        if not obstacle and not (sides and sides_fit(*sides)):
            obstacle = Diagnostic("untraced", "the traced gradient does not have its input's shape at every size")
        if not obstacle and (sample := witness.mismatch(trace, name)):
            obstacle = Diagnostic("untraced", f"the trace does not compute what the code does{self._at(sample)}")
        if obstacle or not sides:
            return self._numeric(name, obstacle, deadline)
        decision = self.judge.decide(*sides, deadline=deadline)
        if (example := decision.counterexample) and not trace.session.draws:
            sample = witness.at(example, trace)
            if sample.usable(name) and sample.matches(trace, name):
                return Outcome(decision)
        numeric = self._numeric(name, None, deadline)
        if numeric.decision.verdict == "refuted":
            return numeric
        if decision.verdict == "unproved" or (decision.verdict != "refuted" and numeric.decision.error is not None):
            return Outcome(decision)
        return Outcome(Decision("unproved", "unconfirmed", f"the trace is {decision.verdict}, but the code's own numbers do not confirm it"))

    def _numeric(self, name: str, obstacle: Diagnostic | None, deadline: Deadline) -> Outcome:
        """By finite differences of the real functions alone."""
        samples, gaps = self.witness.usable(name), []
        for sample in sorted(samples, key=lambda sample: sample.input(name).size):
            deadline.check()
            if (slope := sample.slope(name)).agrees:
                gaps.append(slope.gap / (slope.scale or 1))
            elif example := sample.refutation(name):
                example = ((plain := sample.rounded()).usable(name) and plain.refutation(name)) or example
                decision = Decision("refuted", "counterexample", "finite differences disagree", counterexample=example)
                return Outcome(decision, obstacle)
            elif (slope := sample.slope(name, step=COARSE)).agrees:
                gaps.append(slope.gap / (slope.scale or 1))
        error = max(gaps, default=None)
        numbers = "finite differences are too noisy to tell"
        if error is not None:
            numbers = f"finite differences agree to {error:.0e} at {len(gaps)} of {len(samples)} points"
        message = f"{obstacle.message}; {numbers}" if obstacle else numbers
        return Outcome(Decision("unproved", "untraced", message, error=error), obstacle and obstacle._replace(notes=(numbers,)))
