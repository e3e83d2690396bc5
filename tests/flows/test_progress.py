from unittest.mock import Mock

import pytest
from prefect import flow
from prefect.artifacts import Artifact

from sentopic.flows import progress

pytestmark = pytest.mark.usefixtures("prefect_server")


def test_one_artifact_follows_the_stages(monkeypatch):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_REPORTS", 0)

    def shown(times):
        return (Artifact.get("sentopic-progress") for _ in range(times))

    @flow
    def two_stages():
        reporter = progress.Progress()
        read = reporter.follow("read", shown(2), 2)
        reporter.announce("one slice to go")
        return read + reporter.follow("encode", shown(1), 1) + list(shown(1))

    seen = two_stages()
    assert len({artifact.id for artifact in seen}) == 1
    assert [(artifact.data, artifact.description) for artifact in seen] == [
        (0, "**read**: 0 of 2 done"),
        (50, "**read**: 1 of 2 done"),
        (0, "one slice to go\n\n**encode**: 0 of 1 done"),
        (100, "one slice to go\n\n**encode**: 1 of 1 done"),
    ]


@pytest.mark.parametrize("call", ["create_progress_artifact", "update_progress_artifact"])
def test_a_report_that_fails_costs_the_run_nothing_and_is_the_last(monkeypatch, call):
    monkeypatch.setattr(progress, call, failing := Mock(side_effect=ConnectionError))

    @flow
    def two_stages():
        reporter = progress.Progress()
        return reporter.follow("read", "ab", 2) + reporter.follow("encode", "c", 1)

    assert two_stages() == ["a", "b", "c"]
    assert failing.call_count == 1
