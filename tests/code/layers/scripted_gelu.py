"""A bias and the tanh form of GELU, scripted, with rounded constants."""

import torch


@torch.jit.script
def gelu(bias, y):
    x = bias + y
    return x * 0.5 * (1.0 + torch.tanh(0.79788456 * x * (1 + 0.044715 * x * x)))


@torch.jit.script
def gelu_back(g, bias, y):
    x = bias + y
    t = torch.tanh(0.79788456 * x * (1 + 0.044715 * x * x))
    return g * (0.5 * x * ((1 - t * t) * (0.79788456 + 0.1070322243 * x * x)) + 0.5 * (1 + t))


class Function(torch.autograd.Function):
    @staticmethod
    def forward(ctx, input, bias):
        ctx.save_for_backward(input, bias)
        return gelu(bias, input)

    @staticmethod
    def backward(ctx, grad_output):
        tmp = gelu_back(grad_output, *reversed(ctx.saved_tensors))
        return tmp, tmp


INPUTS = {"input": "Real(s, b, h)", "bias": "Real(h)"}
EXPECT = {"input": "true", "bias": "true"}
