"""Makes each claim of a `.proof` file a test. Until pytest meets such a file, nothing else of derive is imported."""

from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("derive_seed", "the seed of derive's random instances", default="0")
    parser.addini("derive_timeout", "seconds for each claim of a .proof file", default="10")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix.lower() != ".proof" or file_path.name.startswith("."):
        return None
    from .pytest_items import ProofFile

    return ProofFile.from_parent(parent, path=file_path)
