"""A strided convolution through torch's own transposed operations."""

import torch
import torch.nn.functional as F


class Function(torch.autograd.Function):
    @staticmethod
    def forward(ctx, input, weight, bias=None, stride=1, padding=0):
        ctx.save_for_backward(input, weight, bias)
        ctx.conf = {"stride": stride, "padding": padding}
        return F.conv2d(input, weight, bias, **ctx.conf)

    @staticmethod
    def backward(ctx, grad_output):
        input, weight, bias = ctx.saved_tensors
        grad_input = torch.nn.grad.conv2d_input(input.shape, weight, grad_output, **ctx.conf)
        grad_weight = torch.nn.grad.conv2d_weight(input, weight.shape, grad_output, **ctx.conf)
        grad_bias = grad_output.sum((0, 2, 3)) if bias is not None else None
        return grad_input, grad_weight, grad_bias, None, None


INPUTS = {"input": "Real(n, c, h, w)", "weight": "Real(f, c, 3, 3)", "bias": "Real(f)", "stride": 2, "padding": 1}
EXPECT = {"input": "true", "weight": "true", "bias": "true"}
