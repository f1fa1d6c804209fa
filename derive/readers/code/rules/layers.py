"""The layers and losses of `torch.nn.functional`, which a fused forward pass often calls."""

from string import ascii_lowercase
from typing import Any

from ..session import Untraceable
from ..sizes import is_integer
from ..symbols import RULES, rule
from ..values import compute
from .creation import full
from .functions import log, maximum, softplus
from .moves import along, flipped, padded, sliding_windows, windows
from .products import einsum, tensordot
from .reductions import mean, total, variance, vector_norm


def _reduced(losses: Any, reduction: str) -> Any:
    if reduction == "batchmean":
        return total(losses) / losses.shape[0]
    return losses if reduction == "none" else {"mean": mean, "sum": total}[reduction](losses)


@rule("nll_loss")
def nll_loss(x: Any, target: Any, *, reduction: str = "mean") -> Any:
    return _reduced(-RULES["gather"](x, 1, target[:, None])[:, 0], reduction)


@rule("cross_entropy")
def cross_entropy(x: Any, target: Any, *, reduction: str = "mean") -> Any:
    logs = compute("log_softmax", x, axis=1)
    if target.kind == "float":
        return _reduced(-total(target * logs, 1), reduction)
    return nll_loss(logs, target, reduction=reduction)


@rule("torch.nn.functional.kl_div")
def divergence(logs: Any, target: Any, *, reduction: str = "mean", log_target: bool = False) -> Any:
    losses = target.exp() * (target - logs) if log_target else compute("xlogy", target, target) - target * logs
    return _reduced(losses, reduction)


@rule("huber_loss")
def huber_loss(x: Any, target: Any, *, reduction: str = "mean", delta: Any = 1) -> Any:
    gap = abs(x - target)
    return _reduced(compute("where", gap < delta, gap**2 / 2, delta * (gap - delta / 2)), reduction)


rule("smooth_l1_loss")(lambda x, target, *, beta=1, **how: huber_loss(x, target, delta=beta, **how) / beta)


def _plain(*options: Any) -> None:
    if any(option not in (1, (1,), (1, 1), (1, 1, 1)) for option in options):
        raise Untraceable("there is no rule for a convolution with dilation or groups")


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
    widths = _each(padding, len(kernel))
    if any(not isinstance(width, int) or width for width in widths):
        x = padded(x, [(0, 0), (0, 0), *[(width, width) for width in widths]])
    for axis, (size, step) in enumerate(zip(kernel, _each(stride, len(kernel))), 2):
        x = windows(x, axis, size, step)
    return x


@rule("conv1d conv2d conv3d")
def convolution(
    x: Any, weight: Any, bias: Any = None, stride: Any = 1, padding: Any = 0, *rest: Any, **named: Any
) -> Any:
    _plain(*rest, *named.values())
    patches = _patches(x, weight.shape[2:], stride, padding)
    return _biased(einsum("{},{}->{}".format(*_subscripts(x.ndim - 2)), patches, weight), bias)


def _biased(x: Any, bias: Any) -> Any:
    return x if bias is None else x + bias[(slice(None), *[None] * (x.ndim - 2))]


def _pooled(reduce: Any, rank: int, x: Any, kernel_size: Any, stride: Any = None) -> Any:
    return reduce(_patches(x, _each(kernel_size, rank), stride or kernel_size, 0), range(-rank, 0))


for _rank in (1, 2):
    rule(f"avg_pool{_rank}d")(lambda *args, rank=_rank, **given: _pooled(mean, rank, *args, **given))
    rule(f"max_pool{_rank}d")(lambda *args, rank=_rank, **given: _pooled(RULES["max"], rank, *args, **given))


@rule("correlate correlate2d")
def correlate(x: Any, kernel: Any, mode: str = "full") -> Any:
    if mode == "valid" and all(size > length for size, length in zip(kernel.shape, x.shape)):
        return flipped(correlate(kernel, x, mode))  # the libraries swap their arguments
    if mode != "valid":
        x = padded(x, [{"full": (k - 1, k - 1)}.get(mode) or (k // 2, (k - 1) // 2) for k in kernel.shape])
    return tensordot(sliding_windows(x, kernel.shape), kernel, kernel.ndim)


def _pulled_back(operation: Any, shape: Any, gradient: Any) -> Any:
    """The transpose of an operation that gives a view."""
    result = full(shape, 0.0)
    operation(result).accumulate("add", gradient.term, unbuffered=True)
    return result


def _subscripts(rank: int) -> tuple[str, str, str]:
    """Of a convolution's patches, weight and output."""
    places, offsets = ascii_lowercase[:rank], ascii_lowercase[rank : 2 * rank]
    return f"NC{places}{offsets}", f"FC{offsets}", f"NF{places}"


def _unpatched(patches: Any, shape: Any, kernel: Any, stride: Any, padding: Any) -> Any:
    widths = [0, 0, *_each(padding, len(kernel))]
    wide = _pulled_back(lambda x: _patches(x, kernel, stride, 0), [n + 2 * w for n, w in zip(shape, widths)], patches)
    return wide[tuple([slice(w, w + n) for n, w in zip(shape, widths)])]


@rule("conv1d_input conv2d_input")
def convolution_input(
    input_size: Any, weight: Any, grad_output: Any, stride: Any = 1, padding: Any = 0, *rest: Any, **named: Any
) -> Any:
    _plain(*rest, *named.values())
    patches = einsum("{2},{1}->{0}".format(*_subscripts(weight.ndim - 2)), grad_output, weight)
    return _unpatched(patches, input_size, weight.shape[2:], stride, padding)


@rule("conv1d_weight conv2d_weight")
def convolution_weight(
    x: Any, weight_size: Any, grad_output: Any, stride: Any = 1, padding: Any = 0, *rest: Any, **named: Any
) -> Any:
    _plain(*rest, *named.values())
    patches = _patches(x, weight_size[2:], stride, padding)
    return einsum("{0},{2}->{1}".format(*_subscripts(x.ndim - 2)), patches, grad_output)


@rule("conv_transpose1d conv_transpose2d")
def transposed(
    x: Any, weight: Any, bias: Any = None, stride: Any = 1, padding: Any = 0, output_padding: Any = 0
) -> Any:
    each = zip(x.shape[2:], weight.shape[2:], *(_each(v, x.ndim - 2) for v in (stride, padding, output_padding)))
    shape = x.shape[0], weight.shape[1], *[(n - 1) * s + k - 2 * p + more for n, k, s, p, more in each]
    return _biased(convolution_input(shape, weight, x, stride, padding), bias)


@rule("torch.nn.functional.unfold")
def unfolded(x: Any, kernel_size: Any, *, padding: Any = 0, stride: Any = 1) -> Any:
    patches = _patches(x, _each(kernel_size, 2), stride, padding).permute(0, 1, 4, 5, 2, 3)
    return patches.flatten(4).flatten(1, 3)


@rule("fold")
def folded(columns: Any, output_size: Any, kernel_size: Any, *, padding: Any = 0, stride: Any = 1) -> Any:
    sizes, kernel, widths, steps = (_each(value, 2) for value in (output_size, kernel_size, padding, stride))
    places = [(n + 2 * p - k) // s + 1 for n, k, p, s in zip(sizes, kernel, widths, steps)]
    patches = columns.reshape(columns.shape[0], -1, *kernel, *places).permute(0, 1, 4, 5, 2, 3)
    return _unpatched(patches, (*patches.shape[:2], *sizes), kernel, stride, padding)


rule("convolve convolve2d")(lambda x, kernel, mode="full": correlate(x, flipped(kernel), mode))
RULES.update({
    "numpy.correlate": lambda x, kernel, mode="valid": correlate(x, kernel, mode),
    "mse_loss": lambda x, target, *, reduction="mean": _reduced((x - target) ** 2, reduction),
    "l1_loss": lambda x, target, *, reduction="mean": _reduced(abs(x - target), reduction),
    "binary_cross_entropy": lambda p, y, *, reduction="mean": _reduced(-y * log(p) - (1 - y) * log(1 - p), reduction),
    "binary_cross_entropy_with_logits": lambda x, y, *, reduction="mean": _reduced(softplus(x) - x * y, reduction),
    "normalize": lambda x, p=2, axis=1, eps=1e-12: x / maximum(vector_norm(x, p, axis, True), eps),
    "glu": lambda x, axis=-1: along(x, axis, slice(x.shape[axis] // 2))
    * compute("sigmoid", along(x, axis, slice(x.shape[axis] // 2, None))),
})  # fmt: skip
