"""Seeded damage to the library's proof files. `python tests/language/mutation.py 20000` is the long run."""

import random
import re
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]
SOURCES = [path.read_text(encoding="utf-8") for path in sorted((ROOT / "proofs").glob("*.proof"))]
TOKEN = re.compile(r"\w+|\*\*|==|\s|.")
WORDS = sorted({token for source in SOURCES for token in TOKEN.findall(re.sub("#.*", "", source))})
ODD = [
    *"()[]{}'\"\\^|&~%$?!;:,.=#\t\r\n\0\x1b\x0c\ufeff\u2028\ud800−⊙²ᵀℓλ权“”（）：",
    *[
        "9**9**9",
        "1e999999999",
        "9" * 5000,
        "10**400",
        "0",
        "-1",
        "0.0",
        "1j",
        "None",
        "...",
        "True",
        "inf",
        "//",
        "()",
    ],
    *[
        '"""',
        "lambda",
        "np.",
        ".prime",
        ".T",
        ".mT",
        ".shape",
        ".sum()",
        "[0]",
        "[::-1]",
        "[None]",
        "[:0]",
        "[::0]",
        "*",
    ],
    *["axis=9", "axis=()", "axis=None", "axis=(0, 0)", "(" * 300, "-" * 3000, "x + " * 2000, ".T" * 3000, "def f(x):"],
    *[
        "kron",
        "cumsum",
        "stack",
        "clip",
        "cholesky",
        "shape",
        "stop_gradient",
        "zeros",
        "Symmetric",
        "return",
        "\n    ",
    ],
]


def mutated(seed):
    rng = random.Random(seed)
    tokens = TOKEN.findall(re.sub(r"(?m)^#.*\n", "", rng.choice(SOURCES)))
    for _ in range(rng.choice((1, 1, 2, 3, 8))):
        at, other = rng.randrange(len(tokens)), rng.randrange(len(tokens))
        words = [n for n, token in enumerate(tokens) if token.isalnum()] or [at]
        match rng.randrange(7):
            case 0:
                tokens[at] = ""
            case 1:
                tokens.insert(at, rng.choice(ODD))
            case 2:
                tokens[rng.choice(words)] = rng.choice(ODD)
            case 3:
                tokens[rng.choice(words)] = rng.choice(WORDS)
            case 4:
                tokens[rng.choice(words)] = tokens[rng.choice(words)]
            case 5:
                tokens[at:at] = tokens[other : other + rng.randrange(30)]
            case _:
                tokens[at], tokens[other] = tokens[other], tokens[at]
    return "".join(tokens)


def read_soundly(text):
    """Reads the text, and checks that whatever is reported has a place inside it."""
    from derive.notation.proof import proof_text
    from derive.readers.proof import read_proof

    problem = read_proof(text)
    rows = problem.texts[None].split("\n")
    for span in [item.span for item in (*problem.errors, *problem.warnings, *problem.claims)]:
        assert 1 <= span.line <= span.end_line <= len(rows), span
        assert 1 <= span.column <= len(rows[span.line - 1]) + 1, span
    for claim in problem.claims:
        assert all(proof_text(side) for side in claim.sides)
    return problem


if __name__ == "__main__":
    import resource

    sys.path.insert(0, str(ROOT))
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    slowest = failures = 0
    for seed in range(int(sys.argv[1])):
        start = time.perf_counter()
        try:
            read_soundly(mutated(seed))
        except Exception as error:
            failures += 1
            print(f"seed {seed}: {error!r}")
        slowest = max(slowest, time.perf_counter() - start)
    print(f"{failures} failures; the slowest file took {slowest:.2f} s")
    sys.exit(failures > 0 or slowest > 15)
