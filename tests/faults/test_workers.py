"""Workers and schedulers that die, leave or do not belong."""

import os
import signal
import sys
import sysconfig
from contextlib import ExitStack
from functools import partial
from importlib import metadata
from pathlib import Path

import pytest
from rig import checks, strikes

from processes import running

STAGES = {"read_files", "resolve_records", "segment_shard", "encode_shard", "assign_shard", "assign_copies"}
STAGES_OF = {
    "first": STAGES | {"train_model", "publish_run"},
    "night": STAGES | {"trim_shard", "update_model", "survey_night", "merge_shards", "publish_run"},
}
ENCODING = strikes.creating("embeddings")


def assert_the_same_command_finishes(bench, job):
    checks.assert_whole(bench.store, job.before)
    bench.on_step = None
    checks.assert_finished(bench.run(*job.arguments), bench.store, job.after)
    checks.assert_nothing_redone(bench.steps)


def replace_worker(bench, step):
    bench.kill_worker(step.pid)
    bench.start_worker()


@pytest.mark.parametrize("name", STAGES_OF)
def test_a_worker_is_killed_in_each_stage(bench, name, request):
    job = request.getfixturevalue(name)
    struck = strikes.once_at_each(
        bench, lambda s: s.task != "flow" and strikes.stage(s), partial(replace_worker, bench)
    )
    ending = bench.run(*job.arguments, n_workers=2)
    assert set(struck) >= STAGES_OF[name]
    assert checks.messages(ending) == []
    checks.assert_finished(ending, bench.store, job.after)
    checks.assert_nothing_redone(bench.steps)
    checks.assert_litter_goes(bench.store)


def test_a_task_that_kills_every_worker_ends_the_run(bench, night):
    bench.on_step = lambda step: step.task == "segment_shard" and replace_worker(bench, step)
    checks.assert_fails(bench.run(*night.arguments), "Workers kept dying in the task segment_shard")
    assert_the_same_command_finishes(bench, night)


def test_gpu_work_goes_on_without_the_last_gpu_worker_and_returns_to_the_next(bench, first):
    def on_step(step):
        if ENCODING(step) and step.pid == gpu.pid and any(map(ENCODING, bench.steps)):
            bench.kill_worker(gpu.pid)
        if ENCODING(step) and step.pid == cpu.pid and not successors:
            successors.append(bench.start_worker("next", GPU=1))
            bench.wait_for_workers("next")

    bench.start_scheduler()
    cpu, gpu, successors = bench.start_worker("cpu"), bench.start_worker("gpu", GPU=1), []
    bench.wait_for_workers("cpu", "gpu")
    bench.on_step = on_step
    checks.assert_finished(bench.run(*first.arguments), bench.store, first.after)
    assert [step.pid for step in bench.steps if ENCODING(step)][:2] == [gpu.pid, cpu.pid]
    assert {step.pid for step in bench.steps if step.task == "train_model"} == {successors[0].pid}
    checks.assert_nothing_redone(bench.steps)


def test_all_workers_leave(bench, night):
    bench.start_scheduler()
    bench.start_worker("only")
    bench.wait_for_workers("only")
    bench.constants = {"sentopic.infra.workers._SECONDS_TO_WAIT_FOR_A_WORKER": 1}
    struck = strikes.once_at_each(bench, ENCODING, lambda step: bench.kill_worker(step.pid))
    checks.assert_fails(bench.run(*night.arguments), f"The Dask scheduler at {bench.address} has no workers")
    assert struck
    bench.constants = {}
    assert_the_same_command_finishes(bench, night)


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP], ids=["dies", "freezes"])
def test_the_scheduler_is_lost(bench, night, fate):
    def strike(step):
        bench.scheduler.signal(fate)
        bench.kill_worker(step.pid)

    if fate == signal.SIGSTOP:
        bench.constants = {
            "sentopic.infra.workers.SECONDS_TO_ANSWER": 5,
            "sentopic.infra.cluster._SECONDS_TO_CONNECT": 5,
        }
    struck = strikes.once_at_each(bench, ENCODING, strike)
    checks.assert_fails(bench.run(*night.arguments), f"The Dask scheduler at {bench.address} stopped answering")
    assert struck
    bench.scheduler.kill()
    bench.constants = {}
    assert_the_same_command_finishes(bench, night)


@pytest.fixture
def start_stranger(bench, tmp_path):
    """Starts a Dask process whose environment has this one's libraries, and another sentopic or none."""
    packages = tmp_path / "packages"
    packages.mkdir()
    for library in Path(sysconfig.get_path("purelib")).iterdir():
        if "sentopic" not in library.name:
            (packages / library.name).symlink_to(library)

    def start(version, *arguments):
        if version:
            (packages / f"sentopic-{version}.dist-info").mkdir()
            (packages / f"sentopic-{version}.dist-info/METADATA").write_text(f"Name: sentopic\nVersion: {version}\n")
            (packages / "sentopic").symlink_to(Path(sys.modules["sentopic"].__file__).parent)
        dask = (
            sys.executable,
            "-S",
            "-m",
            "dask",
            *arguments,
            "--host",
            "127.0.0.1",
            "--dashboard-address",
            "127.0.0.1:0",
        )
        return stack.enter_context(running(tmp_path, *dask, env=os.environ | {"PYTHONPATH": str(packages)}))

    with ExitStack() as stack:
        yield start


@pytest.mark.parametrize(("version", "found"), [("0.0.1", "sentopic 0.0.1"), (None, "no sentopic")])
def test_a_stranger_is_refused_in_mid_run_and_at_the_start(bench, night, start_stranger, version, found):
    def join(step):
        """The run's own worker stays busy, so the stranger is the only one that could take the other shards."""
        nonlocal stranger
        stranger = start_stranger(version, "worker", bench.address, "--name", "odd", "--no-nanny", "--nthreads", 1)
        bench.commands[0].wait()
        bench.kill_worker(step.pid)

    stranger = None
    refusal = f"The Dask worker odd on 127.0.0.1 has {found}, and this run has sentopic {metadata.version('sentopic')}"
    strikes.once_at_each(bench, strikes.creating("segments"), join)
    checks.assert_fails(bench.run(*night.arguments), refusal)
    checks.assert_fails(bench.run(*night.arguments), refusal)
    assert not bench.has_heard_of_a_task("odd")
    stranger.terminate()
    stranger.wait()
    assert_the_same_command_finishes(bench, night)
