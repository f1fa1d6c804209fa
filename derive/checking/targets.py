"""What a TARGET names: a file, a folder or a built-in proof. An existing path wins."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

DOCUMENTS = (".md", ".tex", ".ipynb")


def built_in() -> dict[str, Path]:
    """The library: inside the package once installed, beside it in a checkout."""
    package = Path(__file__).parents[1]
    folder = package / "proofs" if (package / "proofs").is_dir() else package.parent / "proofs"
    return {p.stem: p for p in sorted(folder.glob("[!_.]*")) if p.suffix in (".proof", ".py")}


def resolve(target: str | os.PathLike[str]) -> str:
    """The path to read. One that does not exist is kept, and reading it says so."""
    path = os.fspath(target)
    return path if os.path.exists(path) else str(built_in().get(path, path))


def expand(targets: Iterable[str | os.PathLike[str]]) -> list[str]:
    """The files, each once."""
    paths = [file for path in map(resolve, targets) for file in (_walk(path) if os.path.isdir(path) else [path])]
    return list(dict.fromkeys(paths))


def _walk(folder: str) -> Iterator[str]:
    return (str(p) for p in sorted(Path(folder).rglob("*")) if p.suffix in (".proof", *DOCUMENTS))
