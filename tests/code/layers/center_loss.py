"""The distance of each feature from its class's centre."""

import torch


class Function(torch.autograd.Function):
    @staticmethod
    def forward(ctx, feature, label, centers):
        ctx.save_for_backward(feature, label, centers)
        own = centers.index_select(0, label.long())
        return (feature - own).pow(2).sum() / 2.0 / feature.size(0)

    @staticmethod
    def backward(ctx, grad_output):
        feature, label, centers = ctx.saved_tensors
        diff = centers.index_select(0, label.long()) - feature
        grad_centers = centers.new_zeros(centers.size())
        grad_centers.scatter_add_(0, label.unsqueeze(1).expand(feature.size()).long(), diff)
        n = feature.size(0)
        return -grad_output * diff / n, None, grad_centers * grad_output / n


INPUTS = {"feature": "Real(n, d)", "label": "Index(n, below=k)", "centers": "Real(k, d)"}
EXPECT = {"feature": "true", "centers": "true"}
