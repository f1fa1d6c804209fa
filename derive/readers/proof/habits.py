"""What people type by habit. If it has one meaning it is read so; otherwise the error names the cause and the cure."""

import ast
import re
import unicodedata
from collections.abc import Iterable

from ...terms import Span

_SYMBOLS = {
    **dict.fromkeys("−–—‐‑‒﹣", "-"),
    **dict.fromkeys("⊙∗⨀", "*"),
    **dict.fromkeys("÷∕⁄", "/"),
    **dict.fromkeys("‘’′", "'"),
    **dict.fromkeys("\t\f\u200b\u2060\ufeff", " "),
}


def respelt(character: str) -> str:
    """The ASCII character that a pasted symbol, a full-width form or an unusual space stands for."""
    if "！" <= character <= "～":
        return unicodedata.normalize("NFKC", character)
    if len(character) == 1 and unicodedata.category(character) == "Zs":
        return " "
    return _SYMBOLS.get(character, character)


MODULES = ("np", "numpy", "jnp", "jax", "math", "scipy", "special", "torch", "F", "nn")
SUBMODULES = ("linalg", "special", "nn", "functional", "numpy", "lax")
TORCH_MODULES = ("torch", "F")
DIFFERENT_IN_TORCH = {
    "var": "torch's `var` divides by one less than the count, and this `var` by the count",
    "pad": "torch's `pad` lists the last axis first",
    "transpose": "torch's `transpose` swaps two axes, and this one takes the order of them all",
}
SYNONYMS = {
    **{"concatenate": "concat", "cat": "concat", "identity": "eye", "ln": "log", "absolute": "abs", "tr": "trace"},
    **{"detach": "stop_gradient", "expit": "sigmoid", "permute": "transpose", "view": "reshape", "clamp": "clip"},
    **{"inverse": "inv", "amax": "max", "amin": "min", "π": "pi"},
}
KEYWORDS = {"dim": "axis", "keepdim": "keepdims", "diagonal": "k", "num_classes": "size", "dims": "axes"}

_INSTEAD = {
    **dict.fromkeys(("dot", "matmul", "mm", "bmm"), "write a matrix product as `a @ b`"),
    **dict.fromkeys(("multiply", "hadamard"), "write an entrywise product as `a * b`"),
    **dict.fromkeys(("power", "pow", "square"), "write a power as `x**2`"),
    **dict.fromkeys(("unsqueeze", "expand_dims"), "add an axis with `x[:, None]`"),
    **dict.fromkeys(("flatten", "ravel", "vec"), "write `reshape(x, -1)`"),
    **dict.fromkeys(("allclose", "isclose", "array_equal"), "write a claim as `assert a == b`"),
    **dict.fromkeys(("diff", "derivative", "gradient"), "write `grad(J, x)`, or `f.prime(x)` for a function"),
    **dict.fromkeys(("ones_like", "zeros_like"), "write `ones(n, p)` or `zeros(n, p)`"),
    **dict.fromkeys(("len", "size", "numel"), "a dim's name is a number, as in `1 / m`"),
    **dict.fromkeys(("t", "H", "Transpose"), "write a transpose as `x.T`"),
    "log1p": "write `log(1 + x)`",
    "expm1": "write `exp(x) - 1`",
    "tan": "write `sin(x) / cos(x)`",
    "erfc": "write `1 - erf(x)`",
    "rsqrt": "write `1 / sqrt(x)`",
    **{f"log{base}": f"write `log(x) / log({base})`" for base in (2, 10)},
    **dict.fromkeys(("logsigmoid", "log_sigmoid"), "write `-softplus(-x)`"),
    "pinv": "write `inv(X.T @ X) @ X.T`, if the columns are independent",
    "std": "write `sqrt(var(x))`",
    "I": "write the identity matrix as `eye(n)`",
    "e": "write a power of e as `exp(x)`",
    "float": "write infinity as `inf`; other casts are not needed",
}


def suggestion(name: str, known: Iterable[str]) -> str | None:
    """What to write in place of a name that is not known."""
    from difflib import get_close_matches

    if name.endswith("ᵀ"):
        return f"write the transpose as `{name[:-1]}.T`"
    if name.endswith("_prime"):
        return f"write the derivative as `{name.removesuffix('_prime')}.prime(x)`"
    folded = {unicodedata.normalize("NFKC", k).casefold(): k for k in known if abs(len(k) - len(name)) < 4}
    close = get_close_matches(unicodedata.normalize("NFKC", name).casefold()[:80], folded, 1, 0.7)
    return _INSTEAD.get(name) or (f"a similar name is `{folded[close[0]]}`" if close else None)


_PRODUCTS = "write `@` for a matrix product, or `*` for an entrywise one"
_POWERS = "write `x**2` for an entrywise power, `A.T` for a transpose, `inv(A)` for an inverse"
_SYNTAX = (  # the group marks the place
    (r"(\x1b\[[\d;]*m)", "this is a terminal's colour code", "copy the text without its colours"),
    (r"(\x00)", "this line holds a null character", "save the file as UTF-8"),
    (r"[\w)]('+) *\(", "a prime is not written `'`", "write `g.prime(z)`"),
    (r"[\w)\]]('+)", "`'` is neither a transpose nor part of a name", "write `A.T`, or a name such as `x2`"),
    (r"\b(lambda)\b(?! +\w[\w, ]{0,80}:)", "`lambda` is a reserved word", "call it `lam` or `λ`"),
    (r"^(in|is|as|if|or|del|def|pass|from|global|class) *[:=] *\w", "`{}` is a reserved word", "choose another name"),
    (r"([⁰¹²³⁴-⁹⁻⊤]+)", "`{}` cannot be written as a superscript", _POWERS),
    (r"([₀-₉]+)", "`{}` cannot be part of a name", "write plain digits, as in `W1`"),
    (r"([·⋅×∙•])", "`{}` can mean more than one product", _PRODUCTS),
    (r"([∘○◦])", "`{}` is not an operator here", "write an entrywise product as `a * b`"),
    (r"(⊗)", "`⊗` is not an operator here", "write `outer(a, b)` or `kron(A, B)`"),
    (r"([∂∇])", "`{}` is not an operator here", "write a gradient as `grad(J, x)`"),
    (r"([∑√∞‖])", "`{}` has to be spelt out", "write `sum(x)`, `sqrt(x)`, `inf` or `norm(x)`"),
    (r"([-+*/@=,]|^assert)$", "something is missing after `{}`", "to go on to the next line, put it all in brackets"),
    (r"([≤≥≠≈≡])", "`{}` is not an operator here", "write `<=`, `>=`, `!=` or `==`"),
    (r"(?<![\d.])(\.[*/^])", "`{}` is MATLAB's spelling", "`*`, `/` and `**` already work entry by entry"),
    (r"(\\[a-zA-Z]+)", "`{}` is LaTeX", "write Python here; LaTeX is read from .tex and .md files"),
    (r"^(//|%|/\*|--)", "`{}` does not start a comment", "start it with `#`"),
    (r"^\w+ *(:=)", "`:=` is not an operator here", "write a definition as `name = ...`"),
    (r"(\|)[^|]*\|", "bars are not brackets", "write `abs(x)`, `norm(x)` or `det(A)`"),
    (r"^(d\w+ */ *d\w+) *=(?!=)", "`{}` is not a name", "write `assert grad(J, x) == ...`"),
    (r"^\w+ *(,)[\w, ]*:", "a declaration takes one name", "declare each on a line of its own"),
    (r"^assert\b(?:[^=,]|[<>=]=|, *(?:\w+ *=)?)*+(?<![<>!])(=)", "a claim compares with `==`, not `=`", "write `==`"),
    (r"^\w+\([^=]*\) *(=)(?!=)", "only a name can be defined", "write `assert a == b`, or `def f(x): return ...`"),
    (r"(?<![\w.])(\d+(?:\.\d*)?(?![eE][-+]?\d)[^\W\d_])", "`{}` lacks an operator", "write a product as `2 * x`"),
    (r"\b(?!assert|return|def)\w++( +)(?!if|else|for|in|and|or)\w", "an operator is missing here", _PRODUCTS),
)


def in_syntax(code: str) -> tuple[tuple[int, int], str, str] | None:
    """The habit that keeps a line from parsing: its offsets, the cause and the cure."""
    for pattern, message, help in _SYNTAX:
        if found := re.search(pattern, code):
            return found.span(1), message.format(found[1][:20]), help
    return None


def plainer(message: str, span: Span) -> tuple[str, Span, str | None]:
    """Python's own complaint, less the parts that are about Python."""
    message = re.split(r"\. | \(detected|;| on line| here\.", message)[0]
    if "never closed" in message or "does not match" in message or "unmatched" in message:
        return message, span, "check the brackets of this statement"
    if "unterminated" in message:
        return "this string is never closed", span, "add its closing quote"
    if message == "expected ':'":
        return message, span, "write `def f(x):`"
    return message, span, "a statement is `x: Real(n)`, `y = ...`, `def f(x): ...` or `assert a == b`"


_LOGIC = "masks are numbers: write `a * b` for and, `maximum(a, b)` for or, `1 - a` for not"
_LOOPS = "write the whole array at once, with `sum` or `einsum`"
_CHOICE = "write `where(mask, a, b)`"
_UNSUPPORTED: dict[type[ast.AST], tuple[str, str]] = {
    ast.BitXor: ("`^` is not a power", _POWERS),
    **dict.fromkeys((ast.BitAnd, ast.BitOr, ast.Invert, ast.Not, ast.BoolOp), ("there are no truth values", _LOGIC)),
    **dict.fromkeys((ast.IfExp, ast.If), ("there is no `if` in a proof file", _CHOICE)),
    **dict.fromkeys(
        (ast.For, ast.While, ast.ListComp, ast.GeneratorExp), ("there are no loops in a proof file", _LOOPS)
    ),
    **dict.fromkeys((ast.List, ast.Tuple), ("a list is not a value", "build a vector with `stack([a, b])`")),
    **dict.fromkeys((ast.Import, ast.ImportFrom), ("a proof file imports nothing", "remove this line")),
    ast.Lambda: ("there is no `lambda` in a proof file", "write `def f(x): return ...`"),
    ast.AugAssign: ("a name is defined once, and never changes", "give the new value a new name"),
    ast.Expr: ("this expression does nothing", "write `name = ...` to define it, or `assert a == b` for a claim"),
    ast.Return: ("`return` is outside a `def`", "indent it under its `def`"),
}


def unsupported(node: ast.AST) -> tuple[str, str | None]:
    """The cause and the cure for valid Python that a proof file does not have."""
    return _UNSUPPORTED.get(type(node), ("this part of Python is not in the proof language", None))
