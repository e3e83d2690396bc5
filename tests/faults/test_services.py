"""A full disk, and servers that stop."""

import os
import signal
from functools import partial
from urllib.parse import urlsplit

import pytest
from rig import checks, roles, strikes
from rig.disk import small_disk

from processes import free_port, is_listening, wait_until
from queries import rows


def test_the_disk_fills_up(bench, jobs, tmp_path):
    first, night = jobs
    with small_disk(tmp_path / "disk") as disk:
        disk.copy_in(first.store, "store")
        bench.store, bench.prepare = tmp_path / "disk/store", disk.enter
        for folder in ("embeddings", "manifests", "tables/sentences"):
            bench.on_step = lambda step, folder=folder: (step.act, step.folder) == ("write", folder) and disk.fill()
            checks.assert_fails(bench.run(*night.arguments), f"There is no room on the disk for {bench.store}/")
            copy = disk.copy_out("store", tmp_path / "copies" / folder)
            checks.assert_whole(copy, night.before, night.after)
            assert not [*copy.rglob(".*"), *copy.glob("staging/*")]
            disk.make_room()
        bench.on_step = None
        checks.assert_finished(bench.run(*night.arguments), disk.copy_out("store", tmp_path / "last"), night.after)
    checks.assert_nothing_redone(bench.steps)


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP], ids=["dies", "freezes"])
def test_mlflow_stops_and_the_next_run_makes_it_good(bench, night, fate, tmp_path):
    from mlflow import MlflowClient

    def start_mlflow():
        server = bench.fork(roles.mlflow, port, tmp_path)
        wait_until(lambda: is_listening(port))
        return server

    port = free_port()
    server, uri = start_mlflow(), f"http://127.0.0.1:{port}"
    bench.environment = {"MLFLOW_TRACKING_URI": uri.replace("//", "//me:hunter2@")}
    if fate == signal.SIGSTOP:
        bench.environment |= {"MLFLOW_HTTP_REQUEST_TIMEOUT": "3", "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0"}
    strikes.once_at_each(bench, strikes.creating("manifests"), lambda _: server.signal(fate))
    ending = bench.run(*night.arguments)
    checks.assert_finished(ending, bench.store, night.after)
    [warning] = checks.messages(ending)
    assert warning.startswith("MLflow failed")
    assert "hunter2" not in warning + ending.output

    server.kill()
    start_mlflow()
    bench.environment = {"MLFLOW_TRACKING_URI": uri}
    assert checks.messages(bench.run("relabel")) == []
    client = MlflowClient(uri, registry_uri=uri)
    [model] = client.search_registered_models()
    champion = client.get_model_version_by_alias(model.name, "champion")
    assert [(champion.run_id,)] == rows(bench.store, "SELECT arg_max(mlflow_run_id, finished_at) FROM runs")


def test_prefect_stops(bench, night):
    port = free_port()
    relay = bench.fork(roles.relay, port, urlsplit(os.environ["PREFECT_API_URL"]).port)
    wait_until(lambda: is_listening(port))
    settings = {"api.url": f"http://127.0.0.1:{port}/api", "client.max_retries": 0}
    bench.prepare = partial(roles.use_prefect, settings)
    strikes.once_at_each(bench, strikes.creating("manifests"), lambda _: relay.kill())
    status, _, errors = bench.run(*night.arguments)  # Prefect may add that it could not send its logs
    assert (status, "Traceback" in errors) == (1, False)
    assert "sentopic: The Prefect server of PREFECT_API_URL failed during the run" in errors
    bench.prepare = None
    checks.assert_finished(bench.run(*night.arguments), bench.store, night.after)
