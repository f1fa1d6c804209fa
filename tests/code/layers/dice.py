"""The Dice coefficient; the backward pass forgets the smoothing term."""

import torch


class Function(torch.autograd.Function):
    @staticmethod
    def forward(self, input, target):
        self.save_for_backward(input, target)
        eps = 0.0001
        self.inter = torch.dot(input.view(-1), target.view(-1))
        self.union = torch.sum(input) + torch.sum(target) + eps
        return (2 * self.inter.float() + eps) / self.union.float()

    @staticmethod
    def backward(self, grad_output):
        _, target = self.saved_tensors
        grad_input = None
        if self.needs_input_grad[0]:
            grad_input = grad_output * 2 * (target * self.union - self.inter) / (self.union * self.union)  # bug
        return grad_input, None


INPUTS = {"input": "Unit(h, w)", "target": "Binary(h, w)"}
EXPECT = {"input": "false"}
