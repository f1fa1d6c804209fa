import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LAYER = """\
W: Real(n, p)
x: Real(p, 1)
z = W @ x
J = sum(z**2)
dz = 2 * z
"""
CLAIMS = {
    "right": 'assert grad(J, W) == dz @ x.T, "dW"\n',
    "false": 'assert grad(J, x) == -W.T @ dz, "dx"\n',
    "misshapen": 'assert grad(J, W) == dz @ x, "dW"\n',
    "undefined": 'assert log(-exp(z)) == z, "nowhere"\n',
    "unreadable": "assert grad(J, W) == == dz\n",
}


class Project:
    """A folder with a user's files, in which the real command is run."""

    root = ROOT

    def __init__(self, folder):
        self.folder = folder
        inherited = {k: v for k, v in os.environ.items() if k not in ("FORCE_COLOR", "NO_COLOR", "GITHUB_WORKSPACE")}
        self.env = inherited | {"PYTHONPATH": str(ROOT), "PYTHONIOENCODING": "utf-8"}
        self.script = ROOT / "cli.py"

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return name

    def layer(self, name, *claims):
        """A dense layer, whose claims start on line 6. Each is a key of `CLAIMS` or a line of its own."""
        return self.write(name, LAYER + "".join(CLAIMS.get(claim, f"{claim}\n") for claim in claims))

    def patch(self, code):
        """Runs `code` first in every process of the command, however workers are started."""
        self.script = self.folder / self.write(".patched.py", textwrap.dedent(code) + (ROOT / "cli.py").read_text())

    def start(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"} | options
        return subprocess.Popen([sys.executable, self.script, *arguments], cwd=self.folder, env=self.env, **options)

    def run(self, *command, **env):
        options = {"capture_output": True, "encoding": "utf-8", "timeout": 600}
        return subprocess.run(command, cwd=self.folder, env=self.env | env, **options)

    def derive(self, *arguments, **env):
        return self.run(sys.executable, self.script, *arguments, **env)

    def json(self, *arguments, **env):
        run = self.derive("check", "--format", "json", *arguments, **env)
        report = json.loads(run.stdout)
        assert report["status"] == run.returncode
        return report


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Project(tmp_path)
