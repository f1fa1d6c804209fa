"""What a claim's result holds, through the Python API."""

import pytest

import derive
from derive.advice import Advice, Change
from derive.checking import Settings, check_problem, load
from derive.report import ClaimResult, FileResult
from derive.terms import Diagnostic

VECTORS = "x: Real(n)\ny: Real(n)\nu: Real(m)\n"


def claim_of(text, **options):
    return derive.check_source(VECTORS + text, **options).claims[-1]


def edited(text, diagnostic):
    lines = text.split("\n")
    for span, replacement in sorted(diagnostic.edits, key=lambda edit: edit.span[:2], reverse=True):
        line = lines[span.line - 1]
        lines[span.line - 1] = line[: span.column - 1] + replacement + line[span.end_column - 1 :]
    return "\n".join(lines)


def test_a_proved_claim_has_its_place_shape_conditions_and_error():
    claim = claim_of('assert grad(sum(log(x)), x) == 1 / x, "slope"')
    assert (claim.name, claim.verdict, claim.line, claim.column, claim.shape) == ("slope", "proved", 4, 1, "(n,)")
    assert claim.formula == "grad(sum(log(x)), x) == 1 / x"
    assert claim.conditions == ["x > 0"]
    assert 0 <= claim.error < 1e-6
    assert (claim.failed_step, claim.fix, claim.diagnostic) == (None, None, None)


@pytest.mark.parametrize(
    ("chain", "steps", "verdict", "failed"),
    [
        ("x + x == 2 * x == x * 2", ["proved", "proved"], "proved", None),
        ("x + x == 2 * x == 3 * x == x * 3", ["proved", "refuted", "proved"], "refuted", 2),
        ("x == y == u", ["refuted", "ill-shaped"], "ill-shaped", 1),
        ("x + u == x == x + 0", ["ill-shaped", "proved"], "ill-shaped", 1),
        ("log(-exp(x)) == x == u", ["unproved", "ill-shaped"], "ill-shaped", 2),
        ("log(x) == log(x) + 0 * x == log(abs(x))", ["proved", "proved"], "proved", None),
    ],
)
def test_a_chain_takes_its_worst_verdict_and_names_the_first_wrong_step(chain, steps, verdict, failed):
    claim = claim_of(f"assert {chain}")
    assert (claim.steps, claim.verdict, claim.failed_step) == (steps, verdict, failed)


@pytest.mark.parametrize(("shape", "verdict", "fix"), [("(n, m)", "proved", None), ("(m, n)", "ill-shaped", "(n, m)")])
def test_shape_claims(shape, verdict, fix):
    claim = claim_of(f"assert shape(outer(x, u)) == {shape}")
    assert (claim.verdict, claim.fix) == (verdict, fix)


def test_a_faulty_definition_is_told_once_and_spares_other_claims():
    report = derive.check_source(VECTORS + "s = x + u\nt = 2 * s\nassert s == x\nassert t == x\nassert x + x == 2 * x")
    assert [claim.verdict for claim in report.claims] == ["ill-shaped", "ill-shaped", "proved"]
    assert [(fault.code, fault.span.line) for fault in report.files[0].faults] == [("broadcast", 4)]
    assert str(report).count("cannot broadcast") == 1


def test_an_unused_faulty_definition_fails_the_run():
    report = derive.check_source(VECTORS + "s = x + u\nassert x + x == 2 * x")
    assert (report.claims[0].verdict, report.status) == ("proved", 1)


@pytest.mark.parametrize(
    ("verdicts", "more", "settings", "status"),
    [
        (["proved", "approximate", "loose", "skipped"], {}, {}, 0),
        (["proved", "loose"], {}, {"strict": True}, 3),
        (["proved", "skipped"], {}, {"strict": True}, 3),
        (["proved", "unproved"], {}, {}, 3),
        (["unproved", "refuted"], {}, {}, 1),
        (["unproved"], {"faults": [Diagnostic("matmul", "")]}, {}, 1),
        (["ill-shaped"], {"errors": [Diagnostic("syntax", "")]}, {}, 2),
        (["refuted"], {"errors": [Diagnostic("syntax", ""), Diagnostic("internal", "")]}, {}, 4),
        (["proved"], {"warnings": [Diagnostic("zero", "")]}, {"strict": True}, 0),
        ([], {}, {}, 2),
        (["skipped"], {}, {}, 2),
        (["skipped"], {}, {"allow_empty": True}, 0),
    ],
)
def test_exit_statuses_and_their_precedence(verdicts, more, settings, status):
    file = FileResult("f", [ClaimResult("c", verdict) for verdict in verdicts], **more)
    assert derive.Report([file], Settings(**settings)).status == status


def test_shapes_only_proves_nothing_and_still_finds_misfits():
    report = derive.check_source(VECTORS + "assert x == y", shapes_only=True)
    assert (report.claims[0].verdict, report.claims[0].code, report.ok) == ("skipped", "shapes-only", True)
    assert claim_of("assert x == u", shapes_only=True).verdict == "ill-shaped"


def test_raise_for_failure_carries_the_diagnostics(project):
    derive.check(project.layer("right.proof", "right")).raise_for_failure()
    with pytest.raises(AssertionError, match=r'(?s)refuted: claim "dx".*--> wrong.proof:6:.*counterexample'):
        derive.check(project.layer("wrong.proof", "false")).raise_for_failure()
    with pytest.raises(AssertionError, match="no claim was checked"):
        derive.check_source("x: Real").raise_for_failure()
    with pytest.raises(AssertionError, match="cannot read absent"):
        derive.check("absent.proof").raise_for_failure()


@pytest.mark.parametrize("options", [{"seed": -1}, {"seed": 0.5}, {"timeout": 0}, {"timeout": float("nan")}])
def test_senseless_settings_are_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        derive.check_source("", **options)


@pytest.mark.parametrize(
    "wrong",
    [
        "false",
        "misshapen",
        "assert grad(J, x) == W.T @ z",
        "dx = W @ dz\nassert grad(J, x) == dx",
        "assert shape(z) == (p, 1)",
    ],
)
def test_applying_the_edits_makes_the_claim_hold(project, wrong):
    text = (project.folder / project.layer("a.proof", wrong)).read_text()
    (claim,) = derive.check_source(text).claims
    assert claim.verdict in ("refuted", "ill-shaped")
    assert derive.check_source(edited(text, claim.diagnostic)).ok


def test_an_edit_gets_the_brackets_that_its_place_needs(monkeypatch):
    def advise(problem, claim, *_):
        right, (x, y) = claim.sides[1], (problem.values[name] for name in "xy")
        return Advice(right.with_args(x + y, right.args[1]), (Change(x, x + y, span=right.place_of(0)),))

    monkeypatch.setattr("derive.advice.advise", advise)
    text = "assert x * x + y * x == x * x"
    assert edited(VECTORS + text, claim_of(text).diagnostic).endswith("== (x + y) * x")


def test_spell_prints_the_fix_in_another_syntax(project):
    problem = load(project.layer("a.proof", "false"))
    assert check_problem(problem, Settings(), lambda term: "spelt").claims[0].fix == "spelt"


def test_a_fix_is_valid_in_a_file_that_shadows_built_ins():
    text = VECTORS + "cos = 2 * y\nassert grad(sum(sin(x)), x) == "
    assert derive.check_source(text + derive.check_source(text + "x").claims[0].fix).ok


def test_a_chain_tells_each_wrong_step_under_its_own_verdict():
    text = str(derive.check_source("x: Real(n)\ny: Real(p)\nassert x == 2 * x == y, 'c'"))
    assert 'refuted: step 1 of claim "c"' in text and 'note: step 2 of claim "c"' in text


def test_a_softmax_of_a_column_is_mended_by_its_axis():
    [claim] = derive.check_source("z: Real(n, 1)\nassert sum(softmax(z)) == 1").claims
    assert [edit.text for edit in claim.diagnostic.edits] == ["softmax(z, axis=0)"]


@pytest.mark.parametrize(("name", "meant"), [("tan", "sin(x) / cos(x)"), ("log2", "log(2)"), ("rsqrt", "1 / sqrt")])
def test_a_missing_function_is_not_taken_for_a_misspelt_one(name, meant):
    assert meant in derive.check_source(f"x: Real\ny = {name}(x)").files[0].errors[0].help
