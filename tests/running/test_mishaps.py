"""Slow claims, crashes, signals and closed pipes: each costs as little as it can."""

import os
import signal
import threading
from contextlib import suppress

import pytest

import derive
from derive.budget import OutOfTime
from derive.checking import files, watchdog
from derive.verdicts import Judge

CLAIMS = "right", 'assert z + z == dz, "troubled"', "false"
TROUBLE = """
    import multiprocessing, os, signal, time
    from derive.checking import watchdog
    from derive.verdicts import Judge
    import derive.advice

    watchdog.GRACE = 0.5
    multiprocessing.set_start_method({method!r}, force=True)
    decide = Judge.decide

    def trouble(*_):
        {trouble}

    Judge.decide = lambda self, left, *a, **k: trouble() if left.op == "add" else decide(self, left, *a, **k)
"""
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and terminals")


def spin():
    while True:
        with suppress(Exception):
            sum(range(1000))


def hoard():
    kept = []
    while True:
        kept.append([])


def raiser(error):
    def trouble(*_):
        raise error

    return trouble


@pytest.fixture
def troubled(project, monkeypatch):
    """Checks three claims, with trouble in place of the decision on the second."""
    decide = Judge.decide
    monkeypatch.setattr(watchdog, "GRACE", 0.3)

    def check(trouble, **options):
        def troubled_decide(self, left, *rest, **named):
            return trouble() if left.op == "add" else decide(self, left, *rest, **named)

        monkeypatch.setattr(Judge, "decide", troubled_decide)
        report = derive.check(project.layer("a.proof", *CLAIMS), **options)
        assert [claim.verdict for claim in report.claims] == ["proved", "unproved", "refuted"]
        return report.claims[1].code, report.status

    return check


@pytest.mark.parametrize(
    ("error", "code", "status"),
    [(OutOfTime, "timeout", 1), (MemoryError, "memory", 1), (RecursionError, "internal", 4), (KeyError, "internal", 4)],
)
def test_an_exception_costs_one_claim(troubled, error, code, status):
    assert troubled(raiser(error)) == (code, status)


def test_work_that_ignores_its_deadline_is_stopped_in_any_thread(troubled):
    outcomes = []
    thread = threading.Thread(target=lambda: outcomes.append(troubled(spin, timeout=2)), daemon=True)
    thread.start()
    thread.join(60)
    assert outcomes == [("timeout", 1)]


def test_work_that_eats_memory_is_stopped(troubled, monkeypatch):
    monkeypatch.setattr(watchdog, "MOST_OBJECTS", 500_000)
    assert troubled(hoard) == ("memory", 1)


def test_a_real_claim_runs_out_of_time(project):
    (claim,) = derive.check(project.layer("a.proof", "right"), timeout=1e-9).claims
    assert (claim.verdict, claim.code) == ("unproved", "timeout")


def test_a_module_that_never_finishes_loading_is_an_error(project, monkeypatch):
    pytest.importorskip("derive.readers.symbolic")  # loaded before the clock starts
    monkeypatch.setattr(files, "READING_SECONDS", 0)
    monkeypatch.setattr(watchdog, "GRACE", 0.5)
    report = derive.check(project.write("endless.py", "while True:\n    pass\n"))
    assert [error.code for error in report.files[0].errors] == ["timeout"]


@pytest.mark.parametrize("error", [OutOfTime, MemoryError, ZeroDivisionError])
def test_failing_advice_leaves_the_verdict(project, monkeypatch, error):
    monkeypatch.setattr("derive.advice.advise", raiser(error))
    report = derive.check(project.layer("a.proof", "false", "misshapen"))
    assert [(claim.verdict, claim.fix) for claim in report.claims] == [("refuted", None), ("ill-shaped", None)]
    assert report.status == 1 and report.claims[0].counterexample
    assert "the search for a fix was given up" in str(report)


@posix
@pytest.mark.parametrize(
    ("method", "trouble", "code", "status"),
    [
        ("fork", "os.kill(os.getpid(), signal.SIGKILL)", "memory", 1),
        ("spawn", "os._exit(70)", "internal", 4),
        ("fork", "time.sleep(600)", "timeout", 1),  # one native call, which no exception can enter
    ],
)
def test_a_dying_worker_costs_one_claim(project, method, trouble, code, status):
    project.patch(TROUBLE.format(method=method, trouble=trouble))
    report = project.json(project.layer("a.proof", *CLAIMS), project.layer("b.proof", "right"), "--timeout", "2")
    claims = [claim for file in report["files"] for claim in file["claims"]]
    assert [claim["verdict"] for claim in claims] == ["proved", "unproved", "refuted", "proved"]
    assert (claims[1]["name"], claims[1]["code"], report["status"]) == ("troubled", code, status)


def test_a_worker_that_dies_giving_advice_leaves_the_verdict(project):
    project.patch("import os, derive.advice\nderive.advice.advise = lambda *_: os._exit(70)\n")
    report = project.json(project.layer("a.proof", "false", "right"))
    assert [claim["verdict"] for claim in report["files"][0]["claims"]] == ["refuted", "proved"]


def test_a_module_that_ends_its_process_costs_its_own_file(project):
    report = project.json(project.write("a.py", "import os\nos._exit(0)\n"), project.layer("b.proof", "right"))
    assert [(len(file["errors"]), len(file["claims"])) for file in report["files"]] == [(1, 0), (0, 1)]


@posix
@pytest.mark.parametrize(("sign", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_an_interrupted_run_leaves_no_worker_and_no_output(project, sign, status):
    project.patch(TROUBLE.format(method="fork", trouble="print('busy', flush=True); time.sleep(600)"))
    process = project.start(
        "check", project.layer("a.proof", *CLAIMS), "-o", "out", "--timeout", "600", process_group=0
    )
    assert process.stderr.readline() == "busy\n"
    (os.killpg if sign == "SIGINT" else os.kill)(process.pid, getattr(signal, sign))
    assert process.communicate(timeout=60) == ("", "")  # the pipes close only once the worker has gone too
    assert process.returncode == status and not os.path.exists("out")


@posix
@pytest.mark.parametrize("format", ["text", "json"])
def test_a_closed_pipe_ends_it_quietly(project, format):
    process = project.start("check", project.layer("a.proof", "right"), "--shapes-only", "--format", format)
    process.stdout.close()
    assert (process.stderr.read(), process.wait(60)) == ("", 141)


@posix
def test_watch_checks_again_on_each_change(project):
    project.layer("work/a.proof", "right")
    process = project.start("check", "work", "--watch", "--quiet", "--shapes-only")
    watchman = threading.Timer(60, process.kill)
    watchman.start()
    try:
        assert process.stdout.readline() == "work/a.proof: 1 well-shaped\n"
        project.layer("work/a.proof", "right", "false")
        assert process.stdout.readline() == "work/a.proof: 2 well-shaped\n"
        project.layer("work/b.proof", "right")
        assert process.stdout.readline() == "2 files: 3 well-shaped\n"
    finally:
        process.send_signal(signal.SIGINT)
        process.communicate()
        watchman.cancel()
    assert process.returncode == 130


@posix
@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_long_run_in_a_terminal_shows_progress(project, no_color):
    project.patch("from derive.writers import progress\nprogress._DELAY = 0\n")
    project.env |= {"TERM": "xterm", "NO_COLOR": no_color}
    screen, terminal = os.openpty()
    process = project.start(
        "check", project.layer("a.proof", "right"), "--shapes-only", stdout=terminal, stderr=terminal
    )
    os.close(terminal)
    shown = b""
    with suppress(OSError), open(screen, "rb", buffering=0) as reader:  # Linux ends a terminal with an error
        while chunk := reader.read(4096):
            shown += chunk
    assert process.wait(60) == 0
    assert b"checking for" in shown and b"1 well-shaped" in shown
    assert (b"32m" in shown) != bool(no_color)
