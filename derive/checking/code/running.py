"""The user's own functions, unchanged, on real arrays of float64."""

from __future__ import annotations

import io
import random
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from functools import cache
from typing import Any

import numpy as np

from ...numeric.arithmetic import Array
from ...readers.code import Subject, TorchFunction
from ...terms import Term

Values = Mapping[Term, Array]


@contextmanager
def undisturbed(library: str) -> Iterator[None]:
    """Hides what the code prints and warns of, and afterwards puts back the random states that runs are seeded in."""
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        stack.enter_context(np.errstate(all="ignore"))
        stack.enter_context(redirect_stdout(io.StringIO()))
        stack.callback(np.random.set_state, np.random.get_state())
        stack.callback(random.setstate, random.getstate())
        if library == "torch":
            torch = sys.modules["torch"]
            stack.callback(torch.set_rng_state, torch.get_rng_state())
            stack.callback(torch.set_default_dtype, torch.get_default_dtype())
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_default_dtype(torch.float64)
            torch.set_num_threads(1)  # on arrays this small, threads only wait for each other
            stack.enter_context(torch.no_grad())
        yield


def reseed(library: str, values: Values) -> None:
    """Alike at nearby points, and otherwise at other sizes."""
    np.random.seed(seed := sum(value.size for value in values.values()))
    random.seed(seed)
    if library == "torch":
        sys.modules["torch"].default_generator.manual_seed(seed)


@cache
def _double_precision() -> Any:
    """A torch mode in which casts between floats change nothing."""
    import torch

    narrowing = (torch.Tensor.float, torch.Tensor.half, torch.Tensor.bfloat16)

    def widened(value: Any) -> Any:
        if isinstance(value, torch.dtype) and value.is_floating_point:
            return torch.float64
        return value.double() if isinstance(value, torch.Tensor) and value.dtype is torch.float32 else value

    class DoublePrecision(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function: Any, types: Any, args: Any = (), keywords: Any = None) -> Any:
            function = torch.Tensor.double if function in narrowing else function
            return function(*map(widened, args), **{key: widened(value) for key, value in (keywords or {}).items()})

    return DoublePrecision


def _real(function: Any, library: str) -> Any:
    def call(*args: Any) -> Any:
        with _double_precision()():
            return function(*args)

    return call if library == "torch" else function


def _given(value: Array, kind: str, library: str) -> Any:
    value = np.array(value, {"bool": bool, "int": np.int64, "float": float}[kind], order="C")
    return sys.modules["torch"].from_numpy(value) if library == "torch" else value[()]


def _taken(value: Any) -> Array:
    return np.array(value.detach().numpy() if hasattr(value, "detach") else value)


class Run:
    """The forward pass at one point. `outputs` holds None for one that has no gradient."""

    def __init__(self, subject: Subject, values: Values) -> None:
        self.subject, self.values = subject, values
        reseed(subject.library, values)
        outputs, self._state = subject.program.outputs(self._enter, subject.arguments(self._argument))
        arrays = [_taken(out) for out in outputs]
        self.outputs = [out.astype(float) if out.dtype.kind == "f" else None for out in arrays]

    def gradients(self, cotangents: Sequence[Array | None]) -> dict[str, Array]:
        """The backward pass, which may be run once."""
        subject = self.subject
        given = [None if value is None else _given(value, "float", subject.library) for value in cotangents]
        returned = subject.program.gradients(self._enter, [*subject.inputs], given, self._state)
        return {name: self._gradient(name, returned[name]) for name in subject.continuous if name in returned}

    def _enter(self, function: Any) -> Any:
        return _real(function, self.subject.library)

    def _argument(self, variable: Term) -> Any:
        value = _given(self.values[variable], self.subject.kind(variable), self.subject.library)
        if isinstance(self.subject.program, TorchFunction) and variable.name in self.subject.continuous:
            value.requires_grad_()
        return value

    def _gradient(self, name: str, value: Any) -> Array:
        shape = self.values[self.subject.inputs[name]].shape
        gradient = np.zeros(shape) if value is None else _taken(value).astype(float)
        extra = gradient.ndim - len(shape)
        fits = extra >= 0 and all(size in (1, other) for size, other in zip(shape, gradient.shape[extra:]))
        if fits and isinstance(self.subject.program, TorchFunction):
            stretched = [extra + axis for axis, size in enumerate(shape) if size == 1]
            return np.asarray(gradient.sum((*range(extra), *stretched)).reshape(shape))
        return gradient.reshape(shape) if gradient.size == 1 == np.prod(shape) else gradient
