import os

import pytest
from distributed import get_worker
from prefect import flow

from sentopic import SentopicError
from sentopic.infra import workers
from sentopic.infra.cluster import Cluster
from sentopic.tasks.base import stage_task

from processes import free_port


def on_cluster(scheduler, function, calls, **options):
    @flow
    def fan_out():
        with Cluster(scheduler) as cluster:
            return list(cluster.map(stage_task(function), calls, **options))

    return fan_out()


@pytest.mark.usefixtures("prefect_server")
class TestCluster:
    def test_gpu_tasks_go_to_the_worker_that_has_one(self, scheduler):
        def where():
            return get_worker().name, os.getpid()

        [(name, process)] = set(on_cluster(scheduler, where, [{}] * 6, prefer_gpu=True))
        assert name == "gpu"
        assert process != os.getpid()

    def test_receipts_come_in_order_from_more_calls_than_are_handed_out_at_once(self, scheduler):
        def echo(number):
            return number

        assert on_cluster(scheduler, echo, [{"number": number} for number in range(11)]) == list(range(11))

    def test_a_scheduler_on_another_version_is_refused(self, scheduler, monkeypatch):
        def nothing():
            pass

        monkeypatch.setattr(workers, "_VERSION", "99")
        with pytest.raises(SentopicError, match=r"scheduler at tcp.* has sentopic \d.*this run has sentopic 99"):
            on_cluster(scheduler, nothing, [{}])

    def test_a_passing_fault_is_retried_and_a_users_mistake_is_not(self, scheduler, tmp_path):
        def fail_once(marker, error):
            if not marker.exists():
                marker.touch()
                raise error("first try")
            return "second try"

        assert on_cluster(scheduler, fail_once, [{"marker": tmp_path / "a", "error": TimeoutError}]) == ["second try"]
        with pytest.raises(SentopicError, match="first try"):
            on_cluster(scheduler, fail_once, [{"marker": tmp_path / "b", "error": SentopicError}])

    def test_a_scheduler_that_does_not_answer_is_named(self):
        def nothing():
            pass

        with pytest.raises(SentopicError, match=r"No Dask scheduler answers at tcp://127\.0\.0\.1"):
            on_cluster(f"tcp://127.0.0.1:{free_port()}", nothing, [{}])
