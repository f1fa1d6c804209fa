"""The normal form: polynomials with exact coefficients and exponents over interned atoms, with symbolic indices.

Every rewrite here is an identity, under the condition stated beside it. The form need not be unique for the prover to
be sound; the more often it is, the more claims are proved.
"""
