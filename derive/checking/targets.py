"""What a TARGET names: a file, a folder or a built-in proof. An existing path wins."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

Target = str | os.PathLike[str]

DOCUMENTS = (".md", ".tex", ".ipynb")


def built_in() -> dict[str, Path]:
    """The library: beside the package in a checkout, inside it once installed."""
    package = Path(__file__).parents[1]
    folder = package / "proofs" if (package / "proofs").is_dir() else package.parent / "proofs"
    return {p.stem: p for p in sorted(folder.glob("[!_.]*")) if p.suffix in (".proof", ".py")}


def resolve(target: Target) -> str:
    """The path to read. One that does not exist is kept, and reading it says so."""
    path = os.fspath(target)
    if os.path.lexists(path) or (proof := built_in().get(path)) is None:
        return path
    return shortened(proof)


def shortened(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def expand(targets: Iterable[Target]) -> list[str]:
    """The files, each once, in an order that does not depend on the order of the targets."""
    paths = [file for path in map(resolve, targets) for file in (_walk(path) if os.path.isdir(path) else [path])]
    return sorted({os.path.realpath(path): path for path in sorted(paths, reverse=True)}.values())


def _walk(root: str) -> Iterator[str]:
    """A folder's own files: not what tools keep in it, and never Python, which would have to be run."""
    unlisted: list[OSError] = []
    for folder, folders, names in os.walk(root, onerror=unlisted.append):
        folders[:] = [name for name in folders if not _belongs_to_a_tool(Path(folder, name))]
        for path in (Path(folder, name) for name in names if not name.startswith(".")):
            # A pipe or a device would never end. A broken link is kept, to be reported.
            if path.suffix.lower() in (".proof", *DOCUMENTS) and (os.path.isfile(path) or not os.path.exists(path)):
                yield str(path)
    yield from (error.filename for error in unlisted)


def _belongs_to_a_tool(folder: Path) -> bool:
    hidden = folder.name.startswith(".") or folder.name in ("node_modules", "site-packages", "__MACOSX")
    return hidden or os.path.exists(folder / "pyvenv.cfg")
