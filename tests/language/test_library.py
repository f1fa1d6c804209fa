import pytest

import derive
from derive.checking.targets import built_in


@pytest.mark.parametrize("name", built_in())
def test_every_claim_of_the_library_is_proved(name):
    report = derive.check(name)
    report.raise_for_failure()
    assert {claim.verdict for claim in report.claims} == {"proved"}
    assert len({claim.name for claim in report.claims}) == len(report.claims)
    assert not report.files[0].warnings
