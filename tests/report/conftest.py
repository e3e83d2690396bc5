import pytest

from made_up import varied_store


@pytest.fixture(scope="session")
def varied(tmp_path_factory):
    return varied_store(tmp_path_factory.mktemp("report") / "<varied>")
