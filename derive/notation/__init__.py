"""Terms and formulas as text: proof syntax, code, and typeset mathematics."""
