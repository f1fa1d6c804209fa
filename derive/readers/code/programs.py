"""The three ways in which backward code is called. Each runs alike on symbols and on real arrays.

`enter` turns one of the user's functions into what is called in its place.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ...terms import InputError

Enter = Callable[[Any], Any]


class Backward:
    """`forward(*inputs)` returns `(out, cache)`, and `backward(dout, cache)` the gradients."""

    pulls_back = True  # `backward` takes a gradient of each output
    cotangent_parameters = slice(-1)
    library: str | None = None  # if only one will do

    def __init__(self, forward: Any, backward: Any, wrt: str | Sequence[str] | None = None) -> None:
        if not (callable(forward) and callable(backward)):
            raise TypeError("the forward and the backward pass must be functions")
        self.forward, self.backward, self.wrt = forward, backward, [wrt] if isinstance(wrt, str) else list(wrt or ())

    def outputs(self, enter: Enter, inputs: Mapping[str, Any]) -> tuple[list[Any], Any]:
        """The outputs, and what `gradients` needs."""
        result = enter(self.forward)(*inputs.values())
        if not isinstance(result, tuple | list) or len(result) < 2:
            raise InputError("returned", f"`{_name(self.forward)}` must return `(out, cache)`")
        grouped = len(result) == 2 and isinstance(result[0], tuple | list)
        return list(result[0] if grouped else result[:-1]), (grouped, result[-1])

    def gradients(self, enter: Enter, names: list[str], cotangents: list[Any], state: Any) -> dict[str, Any]:
        grouped, cache = state
        return self._by_name(enter(self.backward)(*([tuple(cotangents)] if grouped else cotangents), cache), names)

    def cotangent_names(self, count: int) -> list[str]:
        """What `backward` calls the gradients that it is given."""
        names = _parameters(self.backward)[self.cotangent_parameters]
        return names if len(names) == count else [f"dout{n + 1 if count > 1 else ''}" for n in range(count)]

    def _by_name(self, result: Any, names: list[str]) -> dict[str, Any]:
        if isinstance(result, Mapping):
            keys = {key: name for name in names[::-1] for key in (f"grad_{name}", f"d_{name}", f"d{name}")}
            found = {key if key in names else keys.get(key): value for key, value in result.items()}
            if missing := [name for name in self.wrt or () if name not in found]:
                raise InputError("returned", f"`{_name(self.backward)}` returns no gradient for `{missing[0]}`")
            return {name: found[name] for name in self.wrt or names if name in found}
        values = list(result) if isinstance(result, tuple | list) else [result]
        if self.wrt and len(values) == len(self.wrt):
            return dict(zip(self.wrt, values))
        found = dict(zip(names, values))
        if result is None or len(values) > len(names) or not found.keys() >= {*(self.wrt or ())}:
            count = len(values) * (result is not None)
            wanted = ", ".join(self.wrt or names)
            message = f"`{_name(self.backward)}` returns {count} gradient{'s' * (count != 1)} for {wanted}"
            raise InputError("returned", message)
        return {name: found[name] for name in self.wrt or found}


class Gradient(Backward):
    """`objective(*inputs)` returns a number, and `gradient(*inputs)` its gradient."""

    pulls_back = False

    def outputs(self, enter: Enter, inputs: Mapping[str, Any]) -> tuple[list[Any], Any]:
        untouched = {
            name: value.__deepcopy__({}) if hasattr(value, "ndim") else value for name, value in inputs.items()
        }
        return [enter(self.forward)(*inputs.values())], untouched

    def gradients(self, enter: Enter, names: list[str], cotangents: list[Any], state: Any) -> dict[str, Any]:
        return self._by_name(enter(self.backward)(*state.values()), names)


class Context:
    """The `ctx` of a `torch.autograd.Function`."""

    def __init__(self, inputs: Sequence[Any]) -> None:
        self.needs_input_grad = tuple([bool(getattr(value, "requires_grad", False)) for value in inputs])
        self.saved_tensors: tuple[Any, ...] = ()
        self.constant_outputs: list[Any] = []

    def save_for_backward(self, *tensors: Any) -> None:
        self.saved_tensors = self.saved_variables = tensors

    def mark_non_differentiable(self, *outputs: Any) -> None:
        self.constant_outputs += outputs

    def mark_dirty(self, *_: Any) -> None:
        """Says nothing about values."""

    set_materialize_grads = save_for_forward = mark_dirty


class TorchFunction(Backward):
    """A subclass of `torch.autograd.Function`."""

    cotangent_parameters = slice(1, None)
    library = "torch"

    def __init__(self, function: Any) -> None:
        if not all(hasattr(function, part) for part in ("forward", "backward", "apply", "setup_context")):
            raise TypeError(f"`{_name(function)}` is not a `torch.autograd.Function`")
        super().__init__(function.forward, function.backward)
        self.setup = None if function.setup_context.__module__.startswith("torch.") else function.setup_context

    def outputs(self, enter: Enter, inputs: Mapping[str, Any]) -> tuple[list[Any], Any]:
        context = Context(values := tuple(inputs.values()))
        result = enter(self.forward)(*([] if self.setup else [context]), *values)
        if self.setup:
            enter(self.setup)(context, values, result)
        outputs = result if isinstance(result, tuple) else [result]
        return [None if any(out is other for other in context.constant_outputs) else out for out in outputs], context

    def gradients(self, enter: Enter, names: list[str], cotangents: list[Any], state: Any) -> dict[str, Any]:
        result = enter(self.backward)(state, *cotangents)
        values = list(result) if isinstance(result, tuple) else [result]
        if len(values) < len(names) or any(value is not None for value in values[len(names) :]):
            raise InputError("returned", f"`backward` returns {len(values)} gradients for {len(names)} inputs")
        return dict(zip(names, values))


def _name(function: Any) -> str:
    return getattr(function, "__name__", type(function).__name__)


def _parameters(function: Any) -> list[str]:
    try:
        return list(inspect.signature(function).parameters)
    except (TypeError, ValueError):
        return []
