"""The examples in docs/commands.md and docs/ci.md do what they say."""

import re
import shlex
import sys

from derive.commands import COMMANDS


def page(project, name):
    return (project.root / "docs" / name).read_text(encoding="utf-8")


def block(text, language):
    return re.search(f"(?s)```{language}\n(.*?)```", text)[1]


def test_the_report_is_as_shown(project):
    text = page(project, "commands.md")
    project.write("layer.proof", block(text, "python"))
    command, shown = block(text, "console").split("\n", 1)
    output = project.derive(*shlex.split(command)[2:]).stdout
    rounding = re.compile(r"error [\de.-]+")
    assert rounding.sub("", output) == rounding.sub("", shown)


def test_every_command_option_and_json_key_is_described(project):
    text = page(project, "commands.md")
    assert all(f"`derive {name}" in text for name in COMMANDS)
    options = set(re.findall(r"--[a-z-]+", project.derive("check", "--help").stdout)) - {"--output"}
    assert options and all(option in text for option in options)
    report = project.json(project.layer("a.proof", "false"))
    claim = report["files"][0]["claims"][0]
    keys = {*report, *report["files"][0], *claim, *claim["counterexample"], *claim["diagnostic"]}
    assert keys == set(re.findall(r"`(\w+)`", "".join(re.findall(r"(?m)^\|[^|]*\|([^|]*)", text.split("## JSON")[1]))))


def test_the_recipes_run(project):
    text = page(project, "ci.md")
    project.layer("maths/layer.proof", "right")
    project.write("maths/notes.md", "Let $y = x^2$. Then $\\frac{dy}{dx} = 2x$.\n")
    checks = re.findall(r"(?m)derive (check maths.*)$", text)
    assert [project.derive(*shlex.split(command)).returncode for command in checks] == [0, 0, 0]
    project.write("maths/test_notes.py", block(text, "python"))
    pytest = sys.executable, "-m", "pytest", "-p", "derive.pytest_plugin", "maths"
    assert "2 passed" in project.run(*pytest, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1").stdout
