"""`derive check` and its neighbours, as a user runs them."""

import json
import os
import re
import sys
from xml.etree import ElementTree

import pytest

import derive
from derive.checking.targets import expand
from derive.commands.shared import write_output
from derive.terms import InputError

HOSTILE = r'"[red]50%[/red] <b>&\x1b[2J\x00\n::error::, 权重"'
posix = pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")


def test_the_built_in_proof_passes_and_is_listed(project):
    run = project.derive("check", "backprop")
    assert run.returncode == 0
    assert re.search(r"backprop.py: \d+ proved\n$", run.stdout)
    assert "finite-difference error" in run.stdout
    assert re.search(r"(?m)^backprop +\w", project.derive("list").stdout)


def test_a_path_wins_over_a_built_in_name_and_a_near_miss_is_suggested(project):
    assert "`backprop`" in derive.check("backprp").files[0].errors[0].help
    project.layer("backprop", "false")
    assert derive.check("backprop").status == 1


@pytest.mark.parametrize(
    ("claim", "status"), [("right", 0), ("false", 1), ("unreadable", 2), ("undefined", 3), ("", 2)]
)
def test_exit_statuses(project, claim, status):
    run = project.derive("check", project.layer("a file.proof", claim))
    assert run.returncode == status
    assert "Traceback" not in run.stderr and "\x1b" not in run.stdout


@pytest.mark.parametrize(
    "arguments", [[], ["chek"], ["check"], ["check", "a", "--timeout", "0"], ["check", "a", "-j-1"]]
)
def test_bad_usage(project, arguments):
    run = project.derive(*arguments)
    assert (run.returncode, run.stdout) == (2, "")
    assert "usage: derive" in run.stderr


@pytest.mark.parametrize("arguments", [["--help"], ["--version"], ["list"], ["check", "--shapes-only", "a.proof"]])
def test_quick_commands_import_nothing_heavy(project, arguments):
    project.layer("a.proof", "false")
    run = project.derive(*arguments, PYTHONPROFILEIMPORTTIME="1")
    assert run.returncode == 0 and "derive.commands" in run.stderr
    assert not re.search(r"(?m) (numpy|sympy|mpmath|rich)$", run.stderr)


def test_json_follows_its_format(project):
    project.layer("a.proof", "right", "false", "bad = W + x", "unreadable")
    (file,) = project.json("a.proof", "--seed", "7")["files"]
    right, false = file["claims"]
    assert (right["name"], right["line"], right["end_line"], right["column"]) == ("dW", 6, 6, 1)
    assert [right[key] for key in ("cell", "failed_step", "fix", "counterexample")] == [None] * 4
    assert (false["verdict"], false["steps"], false["failed_step"]) == ("refuted", ["refuted"], 1)
    assert false["fix"] == "W.T @ dz"
    assert set(false["counterexample"]) >= {"dims", "values", "functions", "index", "lhs", "rhs"}
    assert [[problem["line"] for problem in file[key]] for key in ("faults", "errors")] == [[8], [9]]


def test_what_a_module_prints_stays_out_of_the_json(project):
    project.write("noisy.py", "import os\nprint('hello')\nos.write(1, b'hello')\nraise SystemExit(0)")
    report = project.json("noisy.py", project.layer("a.proof", "right"))
    assert report["status"] == 2 and report["files"][0]["claims"][0]["verdict"] == "proved"


@posix
def test_a_folder_means_its_own_proofs_and_documents(project):
    kept = ["a.proof", "b.md", "deep/er/c.PROOF", "deep/n.ipynb", "t.tex"]
    tools = [
        ".git/x.proof",
        "._a.proof",
        ".ipynb_checkpoints/n.ipynb",
        "node_modules/x.md",
        "env/x.md",
        "env/pyvenv.cfg",
    ]
    for name in [*kept, *tools, "run.py", "notes.txt"]:
        project.write(f"work/{name}", "")
    os.mkfifo("work/pipe.proof")
    os.symlink(".", "work/loop")
    os.symlink("a.proof", "work/same.proof")
    assert expand(["work", "work/t.tex"]) == [f"work/{name}" for name in kept]


def test_bad_files_cost_no_other_result(project):
    project.write("all/binary.proof", bytes(range(256)))
    project.write("all/broken.ipynb", "{")
    project.layer("all/good.proof", "right")
    report = project.json("all", "missing.proof")
    assert report["status"] == 2
    assert [(len(file["errors"]), len(file["claims"])) for file in report["files"]] == [(1, 0), (1, 0), (0, 1), (1, 0)]


def test_a_file_as_windows_saves_it_reads_the_same(project):
    text = (project.folder / project.layer("a.proof", "right", "misshapen")).read_text()
    clean = derive.check("a.proof").text()
    project.write("a.proof", "\ufeff" + text.replace("\n", "\r\n"))
    assert derive.check("a.proof").text() == clean


def test_output_does_not_depend_on_jobs_hash_seed_or_order(project):
    names = [project.layer(f"{claim}.proof", claim, "assert log(z) == z") for claim in ("false", "misshapen", "right")]
    runs = [
        project.derive("check", "--format", "json", "--jobs", jobs, *order, PYTHONHASHSEED=jobs).stdout
        for jobs, order in [("0", names), ("1", names[::-1]), ("3", ["."])]
    ]
    assert len({re.sub(r'"seconds": [^,]*', "", run) for run in runs}) == 1
    assert len(json.loads(runs[0])["files"]) == 3


def test_users_text_stays_text_in_colour_and_in_ascii(project):
    project.layer("a.proof", f"assert z == dz, {HOSTILE}")
    coloured = project.derive("check", "a.proof", FORCE_COLOR="1", TERM="xterm").stdout
    piped = project.derive("check", "a.proof").stdout
    assert coloured != piped
    assert re.sub(r"(?m) +$", "", re.sub(r"\x1b\[[\d;]*m", "", coloured)) == piped
    assert "[red]50%[/red]" in piped and "权重" in piped
    assert all(line.isprintable() and not line.lstrip().startswith("::") for line in piped.split("\n"))
    assert "\\u6743\\u91cd" in project.derive("check", "a.proof", PYTHONIOENCODING="ascii").stdout


def test_junit(project):
    project.layer("a.proof", "right", "misshapen", "undefined", f"assert z == dz, {HOSTILE}", "unreadable")
    run = project.derive("check", "a.proof", "--format", "junit", "-o", "report.xml")
    assert run.returncode == 2 and "1 proved" in run.stdout
    root = ElementTree.parse("report.xml").getroot()
    cases = {case.get("name"): [child.tag for child in case] for case in root.iterfind("testsuite/testcase")}
    assert list(cases.values()) == [["error"], [], ["failure"], ["failure"], ["failure"]]
    assert list(cases)[1:3] == ["dW", "dW (2)"] and "<b>&" in list(cases)[4]
    for group in root, root[0]:
        assert [group.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["5", "3", "1", "0"]
    assert "--> a.proof:7:25" in root.find(".//failure").text


def test_github(project):
    name = project.layer("src/50%, a.proof", "right", "misshapen", f"assert z == dz, {HOSTILE}")
    run = project.derive("check", name, "--format", "github", GITHUB_WORKSPACE=str(project.folder.parent))
    first, second, summary = run.stdout.splitlines()
    where = f"file={project.folder.name}/src/50%25%2C a.proof,line=7,endLine=7,col=25,endColumn=25"
    assert first.startswith(f'::error {where},title=derive%3A ill-shaped::ill-shaped: claim "dW"')
    assert "%0A" in first and "50%25" in second
    assert (summary, run.returncode) == ("derive: 1 proved, 1 refuted, 1 ill-shaped", 1)


@posix
def test_output_never_replaces_an_input(project):
    before = (project.folder / project.layer("in/a.proof", "right")).read_text()
    os.symlink("in/a.proof", "soft")
    os.link("in/a.proof", "hard")
    for name in "in/../in/a.proof", "soft", "hard":
        run = project.derive("check", "in", "-o", name)
        assert run.returncode == 2 and "is an input" in run.stderr
    assert (project.folder / "in/a.proof").read_text() == before


@posix
def test_a_failed_write_leaves_the_old_file_whole(project):
    project.write("out.txt", "old")
    limited = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50)); from derive.commands import main"
    arguments = ["check", project.layer("a.proof", "right"), "--shapes-only", "-o", "out.txt"]
    run = project.run(sys.executable, "-B", "-c", f"{limited}; exit(main({arguments}))")
    assert run.returncode == 2 and "cannot write out.txt" in run.stderr
    assert {path.name: path.read_text()[:3] for path in project.folder.iterdir()} == {
        "a.proof": "W: ",
        "out.txt": "old",
    }


@posix
def test_output_keeps_links_and_permissions(project):
    os.chmod(project.write("real", "old"), 0o600)
    os.symlink("real", "link")
    write_output("link", "new", [])
    assert (os.path.islink("link"), (project.folder / "real").read_text()) == (True, "new")
    assert os.stat("real").st_mode & 0o777 == 0o600
    with pytest.raises(InputError, match="cannot write"):
        write_output("no/such/folder", "new", [])
