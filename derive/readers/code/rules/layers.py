"""The layers and losses of `torch.nn.functional`, which a fused forward pass often calls."""

from string import ascii_lowercase
from typing import Any

from ..sizes import is_integer
from ..symbols import RULES, rule
from ..values import compute
from .functions import log, maximum, softplus
from .moves import along, flipped, padded, sliding_windows, windows
from .products import einsum
from .reductions import mean, total, variance, vector_norm


def _reduced(losses: Any, reduction: str) -> Any:
    return {"mean": mean, "sum": total, "none": lambda x: x}[reduction](losses)


@rule("nll_loss")
def nll_loss(x: Any, target: Any, *, reduction: str = "mean") -> Any:
    return _reduced(-RULES["gather"](x, 1, target[:, None])[:, 0], reduction)


@rule("cross_entropy")
def cross_entropy(x: Any, target: Any, *, reduction: str = "mean") -> Any:
    logs = compute("log_softmax", x, axis=1)
    if target.kind == "float":
        return _reduced(-total(target * logs, 1), reduction)
    return nll_loss(logs, target, reduction=reduction)


def _affine(x: Any, weight: Any, bias: Any) -> Any:
    x = x if weight is None else x * weight
    return x if bias is None else x + bias


@rule("layer_norm")
def layer_norm(x: Any, normalized_shape: Any, weight: Any = None, bias: Any = None, eps: Any = 1e-5) -> Any:
    axes = range(-len(normalized_shape), 0)
    return _affine((x - mean(x, axes, True)) / compute("sqrt", variance(x, axes, keepdims=True) + eps), weight, bias)


def _each(value: Any, rank: int) -> list[Any]:
    return [value] * rank if is_integer(value) else list(value)


def _patches(x: Any, kernel: Any, stride: Any, padding: Any) -> Any:
    """(batch, channel, *positions, *offsets)."""
    if any(widths := _each(padding, len(kernel))):
        x = padded(x, [(0, 0), (0, 0), *[(width, width) for width in widths]])
    for axis, (size, step) in enumerate(zip(kernel, _each(stride, len(kernel))), 2):
        x = windows(x, axis, size, step)
    return x


@rule("conv1d conv2d conv3d")
def convolution(x: Any, weight: Any, bias: Any = None, stride: Any = 1, padding: Any = 0) -> Any:
    rank = x.ndim - 2
    places, offsets = ascii_lowercase[:rank], ascii_lowercase[rank : 2 * rank]
    patches = _patches(x, weight.shape[2:], stride, padding)
    out = einsum(f"NC{places}{offsets},FC{offsets}->NF{places}", patches, weight)
    return out if bias is None else out + bias[(slice(None), *[None] * rank)]


def _pooled(reduce: Any, rank: int, x: Any, kernel_size: Any, stride: Any = None) -> Any:
    return reduce(_patches(x, _each(kernel_size, rank), stride or kernel_size, 0), range(-rank, 0))


for _rank in (1, 2):
    rule(f"avg_pool{_rank}d")(lambda *args, rank=_rank, **given: _pooled(mean, rank, *args, **given))
    rule(f"max_pool{_rank}d")(lambda *args, rank=_rank, **given: _pooled(RULES["max"], rank, *args, **given))


@rule("numpy.correlate")
def correlate(x: Any, kernel: Any, mode: str = "valid") -> Any:
    """NumPy swaps its arguments if the second is the longer."""
    if (size := kernel.shape[0]) > x.shape[0] and mode != "full":
        return flipped(correlate(kernel, x, mode))
    widths = {"valid": (0, 0), "full": (size - 1, size - 1)}.get(mode) or (size // 2, size - 1 - size // 2)
    return sliding_windows(x if mode == "valid" else padded(x, widths), size) @ kernel


RULES.update({
    "numpy.convolve": lambda x, kernel, mode="full": correlate(x, flipped(kernel), mode),
    "mse_loss": lambda x, target, *, reduction="mean": _reduced((x - target) ** 2, reduction),
    "l1_loss": lambda x, target, *, reduction="mean": _reduced(abs(x - target), reduction),
    "binary_cross_entropy": lambda p, y, *, reduction="mean": _reduced(-y * log(p) - (1 - y) * log(1 - p), reduction),
    "binary_cross_entropy_with_logits": lambda x, y, *, reduction="mean": _reduced(softplus(x) - x * y, reduction),
    "normalize": lambda x, p=2, axis=1, eps=1e-12: x / maximum(vector_norm(x, p, axis, True), eps),
    "glu": lambda x, axis=-1: along(x, axis, slice(x.shape[axis] // 2))
    * compute("sigmoid", along(x, axis, slice(x.shape[axis] // 2, None))),
})  # fmt: skip
