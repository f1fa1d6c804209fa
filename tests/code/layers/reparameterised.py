"""A Gaussian sample and its divergence, as two outputs; a square is missing."""

import torch


class Function(torch.autograd.Function):
    @staticmethod
    def forward(ctx, mu, logvar, noise):
        std = logvar.mul(0.5).exp_()
        ctx.save_for_backward(mu, std, noise)
        return noise.mul(std).add_(mu), -0.5 * torch.sum(1 + logvar - mu.pow(2) - logvar.exp())

    @staticmethod
    def backward(ctx, dz, dkl):
        mu, std, noise = ctx.saved_tensors
        return dz + dkl * mu, 0.5 * dz * noise * std + 0.5 * dkl * (std - 1), dz * std  # bug


INPUTS = {"mu": "Real(n, k)", "logvar": "Real(n, k)", "noise": "Real(n, k)"}
EXPECT = {"mu": "true", "logvar": "false", "noise": "true"}
