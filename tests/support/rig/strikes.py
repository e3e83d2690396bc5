"""Striking again and again on one store, every time at a step further on."""

import signal
import threading

from rig import checks


def stage(step):
    """The last moment before a task's file appears. The survey only reads."""
    return step.task if step.act == "create" or step.task == "survey_night" else None


def write_of_the_commit(step):
    if step.is_change and step.task in ("publish_run", "flow") and not step.path.startswith("staging"):
        return step.task, step.act, step.folder
    return None


def creating(*folders):
    return lambda step: step.folder if step.act == "create" and step.folder in folders else None


def once_at_each(bench, point, strike):
    """Strike whenever `point` gives a step a new name. Returns the names, which grow as the bench runs."""
    struck, lock = [], threading.Lock()

    def on_step(step):
        with lock:
            if not (name := point(step)) or name in struck:
                return
            struck.append(name)
        strike(step)

    bench.on_step = on_step
    return struck


def repeat(bench, job, point, strike=None, status=-signal.SIGKILL):
    """Give the same command until it succeeds, and return the endings before. By default, a strike kills the run."""
    struck, endings = once_at_each(bench, point, strike or (lambda _: bench.kill_run())), []
    while (ending := bench.run(*job.arguments)).status == status:
        endings.append(ending)
        assert len(endings) == len(struck), ending.errors
        checks.assert_whole(bench.store, job.before, job.after)
    checks.assert_finished(ending, bench.store, job.after)
    assert len(endings) == len(struck) == len(set(filter(None, map(point, job.steps)))) > 0
    checks.assert_nothing_redone(bench.steps)
    return endings
