"""The README, and the pages on proofs and on the architecture, say what the program does."""

import ast
import re
import shlex
import sys
from pathlib import Path

import derive

ROOT = Path(__file__).parents[2]
README, PROOFS, ARCHITECTURE = (
    (ROOT / page).read_text(encoding="utf-8") for page in ("README.md", "docs/proofs.md", "docs/architecture.md")
)


def block(text, language):
    return re.search(f"(?s)```{language}\n(.*?)```", text)[1]


def test_the_readme_shows_the_real_output(project):
    project.write("layer.proof", block(README, "python"))
    command, shown = block(README, "console").split("\n", 1)
    assert project.derive(*shlex.split(command)[2:]).stdout.strip() == shown.strip()


def test_the_readme_commands_on_built_in_proofs_succeed(project):
    commands = re.findall(r"`derive ((?:grad|explain|list)\b[^`]*)`", README.partition("## Limits")[0])
    assert [project.derive(*shlex.split(command)).returncode for command in commands] == [0, 0, 0]


def test_links_lead_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    links = [(page, link) for page in pages for link in re.findall(r"\]\(([\w./]+)[)#]", page.read_text("utf-8"))]
    assert links and [link for page, link in links if not (page.parent / link).exists()] == []


def test_the_known_gaps_are_unproved():
    gaps = re.findall(r"\| `([^`]* == [^`]*)` \|", PROOFS.partition("Known gaps")[2])
    declarations = ["x: Real(n)", "z: Real(n)", "S: PosDef(n, n)", "T: PosDef(n, n)"]
    report = derive.check_source("\n".join(declarations + [f"assert {gap}" for gap in gaps]))
    assert [claim.verdict for claim in report.claims] == ["unproved"] * 5


def test_an_operation_is_added_in_one_place(project):
    result = project.run(sys.executable, "-c", block(ARCHITECTURE, "python"))
    assert result.returncode == 0, result.stderr


def test_imports_run_one_way():
    rows = re.findall(r"(?m)^\| (`[^|]*) \|", ARCHITECTURE.partition("## Rules")[0])
    order = [part for row in rows for part in re.findall(r"`(\w+)", row)]
    level = {part: next(n for n, row in enumerate(rows) if f"`{part}" in row) for part in order}
    backward = []
    for path in ROOT.glob("derive/**/*.py"):
        package = path.relative_to(ROOT / "derive").with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_bytes())):
            leaves_its_part = isinstance(node, ast.ImportFrom) and node.level == len(package) and node.module
            if leaves_its_part and level[node.module.partition(".")[0]] > level.get(package[0], len(rows)):
                backward.append((path.name, node.module))
    assert backward == []
