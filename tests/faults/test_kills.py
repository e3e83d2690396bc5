"""The command is killed or interrupted."""

import signal

from rig import checks, strikes

from processes import wait_until


def test_a_first_run_is_killed_in_each_stage(bench, first):
    strikes.repeat(bench, first, strikes.stage)
    checks.assert_litter_goes(bench.store)


def test_a_night_is_killed_in_each_stage_and_at_every_write_of_the_commit(bench, night):
    def point(step):
        return strikes.write_of_the_commit(step) or strikes.stage(step)

    assert set(map(point, night.steps)) > {
        ("publish_run", "create", "topic_trends"),
        ("publish_run", "remove", "tables"),
        ("publish_run", "create", "manifests"),
        ("flow", "remove", "tables/sentences"),
        ("flow", "create", "tables/sentences"),
        ("flow", "create", "tables"),
    }
    strikes.repeat(bench, night, point)
    checks.assert_litter_goes(bench.store)


def test_a_commit_outlives_its_command(bench, night):
    strikes.once_at_each(bench, strikes.creating("manifests"), lambda _: bench.commands[0].kill())
    assert bench.run(*night.arguments).status == -signal.SIGKILL
    wait_until(lambda: checks.tables(bench.store) == night.after)
    assert not checks.mirror_is_marked(bench.store)
    checks.assert_finished(bench.run(*night.arguments), bench.store, night.after)


def test_ctrl_c(bench, night):
    def press(step):
        command = bench.commands[-1]
        worker = bench.workers.pop(step.pid, None)
        command.signal(signal.SIGINT)
        command.wait()
        if worker:  # as a local cluster's would, it ends with the command
            worker.kill()

    point = strikes.creating("embeddings", "manifests", "tables/sentences")
    for ending in strikes.repeat(bench, night, point, press, status=130):
        checks.assert_fails(ending, "interrupted", status=130)
