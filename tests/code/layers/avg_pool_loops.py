"""Average pooling over the regions that a generator yields."""

import numpy as np


class AvgPool:
    def __init__(self, size):
        self.size = size

    def regions(self, image):
        h, w, _ = image.shape
        for i in range(h // self.size):
            for j in range(w // self.size):
                yield image[i * self.size : (i + 1) * self.size, j * self.size : (j + 1) * self.size], i, j

    def forward(self, image):
        self.image = image
        h, w, c = image.shape
        out = np.zeros((h // self.size, w // self.size, c))
        for region, i, j in self.regions(image):
            out[i, j] = np.mean(region, axis=(0, 1))
        return out

    def backward(self, dout):
        return np.kron(dout, np.ones((self.size, self.size, 1))) / self.size**2


def forward(image):
    layer = AvgPool(2)
    return layer.forward(image), layer


def backward(dout, layer):
    return layer.backward(dout)


INPUTS = {"image": "Real(2 * h, 2 * w, c)"}
EXPECT = {"image": "true"}
