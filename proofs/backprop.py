"""Backpropagation through one dense layer.

The four identities hold for any activation g and any sizes. They are stated here as SymPy matrix expressions, in
which `*` is the matrix product. Copy this file to state claims of your own.
"""

from sympy import HadamardProduct, MatrixSymbol, OneMatrix, log

from derive.sym import Unit, claim, claim_shape, define, dims, entrywise, function, grad, sigmoid, total

n, p, m = dims("n p m")  # units in this layer, units in the one before, examples in a batch

W = MatrixSymbol("W^{[l]}", n, p)
b = MatrixSymbol("b^{[l]}", n, 1)
a_prev = MatrixSymbol("a^{[l-1]}", p, 1)
y = Unit("y", n, 1)
g = function("g", into=Unit)


def cross_entropy(a, y):
    one = OneMatrix(*y.shape)
    return -total(HadamardProduct(y, a.applyfunc(log)) + HadamardProduct(one - y, (one - a).applyfunc(log)))


# The forward pass.
z = define("z^{[l]}", W * a_prev + b)
a = define("a^{[l]}", z.applyfunc(g))
J = define("J", cross_entropy(a, y))

# The backward pass.
da = define("da^{[l]}", grad(J, a))
dz = define("dz^{[l]}", grad(J, z))

claim("da", da, entrywise(lambda y, a: -y / a + (1 - y) / (1 - a), y, a))
claim("dz", dz, HadamardProduct(da, z.applyfunc(g.prime)))
claim("dW", grad(J, W), dz * a_prev.T)
claim("db", grad(J, b), dz)
claim("da_prev", grad(J, a_prev), W.T * dz)
claim_shape("shape of da_prev", grad(J, a_prev), (p, 1))

# With the sigmoid for g, its slope cancels the denominators of da.
s = define(r"a_\sigma", z.applyfunc(sigmoid))
J_sigmoid = define(r"J_\sigma", cross_entropy(s, y))

claim("dz for the sigmoid", grad(J_sigmoid, z), s - y)

# A batch has one example in each of its m columns, and averages their losses.
A_prev = MatrixSymbol("A^{[l-1]}", p, m)
Y = Unit("Y", n, m)

Z = define("Z^{[l]}", W * A_prev + b * OneMatrix(1, m))
A = define("A^{[l]}", Z.applyfunc(g))
L = define("L", cross_entropy(A, Y))
J_batch = define(r"J_{\mathrm{batch}}", L / m)
dA = define("dA^{[l]}", grad(L, A))
dZ = define("dZ^{[l]}", grad(L, Z))

claim("dZ for a batch", dZ, HadamardProduct(dA, Z.applyfunc(g.prime)))
claim("dW for a batch", grad(J_batch, W), dZ * A_prev.T / m)
claim("db for a batch", grad(J_batch, b), total(dZ, axis=1) / m)
claim("dA_prev for a batch", grad(L, A_prev), W.T * dZ)
