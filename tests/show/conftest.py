import pytest
from show.scenes import with_findings


@pytest.fixture
def find(tmp_path):
    """The findings of a report: those of one rule, or all."""

    def findings_of(content, rule=None):
        found = with_findings(tmp_path, content)["findings"]
        return [each for each in found if rule in (None, each["rule"])]

    return findings_of
