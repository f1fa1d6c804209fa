"""Layers in many styles. Each file's `EXPECT` is model-labelled, and `# bug` marks the line of a planted bug."""

import runpy
from pathlib import Path

import pytest

import derive

LAYERS = sorted(Path(__file__).with_name("layers").glob("*.py"))
VERDICTS = {"true": ("proved", "approximate"), "false": ("refuted",), "ill-shaped": ("ill-shaped",)}


def claims_of(path):
    return {claim.name: claim for claim in derive.check(path, timeout=60).claims}


@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
@pytest.mark.parametrize("path", LAYERS, ids=lambda path: path.stem)
def test_layer(path, tmp_path):
    text = path.read_text(encoding="utf-8")
    for library in ("torch", "scipy"):
        if library in text:
            pytest.importorskip(library)
    expected, claims = runpy.run_path(str(path))["EXPECT"], claims_of(path)
    for name, label in expected.items():
        assert claims[name].verdict in VERDICTS[label], claims[name].message
    lines = text.splitlines()
    for number in [n for n, line in enumerate(lines, 1) if line.endswith("# bug")]:
        claim = next(claims[name] for name, label in expected.items() if label != "true")
        assert claim.line == number
        lines[number - 1] = lines[number - 1].replace(lines[number - 1].strip(), claim.fix)
        (mended := tmp_path / path.name).write_text("\n".join(lines), encoding="utf-8")
        assert claims_of(mended)[claim.name].verdict == "proved"
