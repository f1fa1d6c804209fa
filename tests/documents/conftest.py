import pytest

from derive.checking import Settings, check_file


@pytest.fixture
def checked(tmp_path):
    """The results of a document with this text."""

    def check(text, name="notes.md", **settings):
        path = tmp_path / name
        path.write_bytes(text.encode())
        return check_file(str(path), Settings(**settings))

    return check
