import re
from pathlib import Path

import pytest

import derive
import derive.sym
from derive.readers.proof import limits
from derive.readers.proof.arguments import builtin_names
from derive.terms import KINDS

LANGUAGE, PYTHON = (
    (Path(__file__).parents[2] / "docs" / f"{page}.md").read_text("utf-8") for page in ("language", "python")
)


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page)


def quoted_words(page):
    return set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", page))))


@pytest.mark.parametrize("text", blocks(LANGUAGE, "proof"), ids=lambda text: text.partition("\n")[0])
def test_each_proof_file_is_proved(text):
    derive.check_source(text).raise_for_failure()


@pytest.mark.parametrize("code", blocks(PYTHON, "python"), ids=lambda code: code.partition("\n")[0])
def test_each_python_example_passes_its_own_assertions(code):
    exec(code, {})


def test_every_builtin_type_and_export_is_documented():
    assert {*builtin_names(), *KINDS} <= quoted_words(LANGUAGE)
    assert set(derive.sym.__all__) <= quoted_words(PYTHON)


def test_the_stated_limits_are_the_real_ones():
    stated = re.findall(r"\d[\d,]*", LANGUAGE.partition("## Limits")[2])
    real = [value for name, value in vars(limits).items() if name.isupper() and isinstance(value, int)]
    assert sorted(int(number.replace(",", "")) for number in stated) == sorted(real)
