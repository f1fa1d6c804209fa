"""What instrumented code calls: each function here stands in for one piece of Python's syntax."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from .arrays import Array
from .constants import Constant, constant
from .instrument import instrumented
from .rules import arithmetic
from .rules.chance import RANDOM
from .session import ACTIVE, Untraceable, here, is_users
from .sweeps import Lost, Pass, append, collect
from .symbols import RULES, Symbol, dispatch, holds_symbol, identify
from .values import array, is_tensor, unlisted
from .watching import seen

__all__ = ["Lost", "Pass", "collect", "seen"]

keys = np.s_
_READING = {"get", "items", "keys", "values", "index", "count", "copy"}  # methods that leave a container as it is
_STATELESS = ("builtins", "math", "numpy", "torch", "derive")
_CREATING = {"zeros", "ones", "empty", "full", "zeros_like", "ones_like", "empty_like", "full_like"}


def callee(function: Any) -> Any:
    """What to call in place of `function`."""
    if isinstance(function, partial):
        return (
            function
            if function.func is dispatch
            else partial(callee(function.func), *function.args, **function.keywords)
        )
    if known := identify(function):
        return partial(_library_call, function, *known)
    if isinstance(function, MethodType):
        return partial(callee(function.__func__), function.__self__)
    if isinstance(function, np.vectorize) and not function.signature:
        return callee(function.pyfunc)
    inner = getattr(function, "_torchdynamo_inline", None) or getattr(function, "__wrapped__", None)
    if inner and not _is_users(function):  # a library's decorator, such as `once_differentiable` or `jit.script`
        return callee(inner) if _is_users(inspect.unwrap(inner)) else _untraced(function)
    if _is_users(function) and (copy := instrumented(function, sys.modules[__name__])):
        return copy
    if type(function) is type and _is_users(function.__init__):  # type: ignore[misc]
        return partial(_construct, function)
    if "torch" in sys.modules and isinstance(function, sys.modules["torch"].nn.Module):
        return callee(function.forward)
    return _special(function, "call") or _untraced(function)


RULES["callee"] = callee


def _special(owner: Any, name: str) -> Any:
    """The special method of an object of the user's."""
    method = getattr(type(owner), f"__{name}__", None)
    return partial(callee(method), owner) if _is_users(method) else None


def binary(name: str, a: Any, b: Any) -> Any:
    if (method := _special(a, name)) and (result := method(b)) is not NotImplemented:
        return result
    return method(a) if (method := _special(b, f"r{name}")) else arithmetic.binary(name, a, b)


def negative(value: Any) -> Any:
    return method() if (method := _special(value, "neg")) else -value


def _is_users(function: Any) -> bool:
    return isinstance(function, FunctionType) and is_users(function.__code__, function.__globals__)


def _construct(kind: Any, /, *args: Any, **keywords: Any) -> Any:
    instance = kind.__new__(kind) if kind.__new__ is object.__new__ else kind.__new__(kind, *args, **keywords)
    callee(kind.__init__)(instance, *args, **keywords)
    return instance


def _untraced(function: Any) -> Any:
    """A function that runs as it is. In a loop over a size it would run once for all, so it must not keep count."""
    owner, name = getattr(function, "__self__", None), getattr(function, "__name__", "")
    package = (getattr(function, "__module__", None) or "").partition(".")[0]
    if isinstance(owner, list | dict | set) and name not in _READING:
        ACTIVE.get().save(owner)
        if ACTIVE.get().loops and isinstance(owner, list) and name == "append":
            return partial(append, owner)
    elif function is setattr:
        return lambda target, *rest: setattr(changing(target), *rest)
    elif name in _READING or (package in _STATELESS and function is not next):
        return function
    if ACTIVE.get().loops:
        raise Untraceable(f"a loop over a size calls `{name}`, whose effects the trace cannot see")
    return function


def _library_call(function: Any, namespace: str, name: str, /, *args: Any, **keywords: Any) -> Any:
    """Concrete integers stay concrete, for they may be axes. Floats are followed exactly."""
    if isinstance(function, np.ufunc) and len(args) > function.nin:
        args, keywords = args[: function.nin], {**keywords, "out": args[-1]}
    if not holds_symbol((*args, *keywords.values())) and name not in _CREATING and name not in RANDOM:
        if name == "map":
            return map(callee(args[0]), *args[1:])
        if namespace in ("builtins", "itertools") and name != "float":
            return function(*args, **keywords)
        result = function(*args, **keywords)
        if isinstance(result, float | np.floating) and np.isfinite(result) and not isinstance(args[0], str):
            return constant(float(result), dispatch(namespace, name, *args, **keywords).term)
        if not (isinstance(result, np.ndarray) or is_tensor(result)) or "float" not in str(result.dtype):
            return result
    return dispatch(namespace, name, *args, **keywords)


def assigned(name: str, value: Any) -> None:
    if isinstance(value, Array):
        value.name_as(name, here())
    elif isinstance(value, Constant) and not value.term.name:
        value.term = Array.defined(name, value.term, here())


def attribute(owner: Any, name: str) -> Any:
    found = getattr(type(owner), name, None)
    return callee(found.fget)(owner) if type(found) is property and _is_users(found.fget) else getattr(owner, name)


def item(owner: Any, key: Any) -> Any:
    if method := _special(owner, "getitem"):
        return method(key)
    if not isinstance(owner, Symbol | dict) and holds_symbol(key):
        if owner is np.c_ or owner is np.r_:
            parts = key if isinstance(key, tuple) else [key]
            return dispatch("numpy", "column_stack" if owner is np.c_ else "r_", parts)
        owner = array(owner)
    return unlisted(owner)[key]


def present(value: Any) -> Any:
    if isinstance(value, Lost):
        bool(value)
    return value


def changing(target: Any) -> Any:
    """Something that is about to have an attribute or an item set."""
    if not isinstance(target, Symbol):
        if ACTIVE.get().loops:
            raise Untraceable("a loop over a size stores into something that is not an array")
        ACTIVE.get().save(target)
    return target


def update(name: str, target: Any, value: Any) -> Any:
    return RULES["inplace"](name, changing(target) if isinstance(target, list | dict | set) else target, value)


def update_attribute(name: str, owner: Any, key: str, value: Any) -> None:
    if (result := update(name, old := attribute(owner, key), value)) is not old:
        setattr(changing(owner), key, result)


def update_item(name: str, owner: Any, key: Any, value: Any) -> None:
    if isinstance(owner, Array):
        RULES["update_item"](name, owner, key, value)
    elif (result := update(name, old := owner[key], value)) is not old:
        changing(owner)[key] = result


def increment(name: str, owner: Any, key: Any, value: Any) -> None:
    """`owner[key] = owner[key] op value`."""
    if isinstance(owner, Array):
        update_item(name, owner, key, value)
    else:
        changing(owner)[key] = binary(name, item(owner, key), value)


def holds(test: Callable[[], Any]) -> bool:
    """An assertion about the data is passed over: a proof that does without it holds with it."""
    if (session := ACTIVE.get()).catching:
        return bool(test())
    count, was_asserting, session.asserting = len(session.stops), session.asserting, True
    try:
        return bool(test())
    except Untraceable:
        del session.stops[count:]
        return True
    finally:
        session.asserting = was_asserting


@contextmanager
def catching() -> Iterator[None]:
    """In the body of a `try`, an assertion is a branch like any other."""
    ACTIVE.get().catching += 1
    try:
        yield
    finally:
        ACTIVE.get().catching -= 1
