"""A run that has the store to share, with readers or with another run."""

import threading

import pytest
from rig import checks, strikes

from sentopic import Results


def test_a_query_during_a_run_sees_one_whole_run(bench, night):
    def query(step):
        if strikes.write_of_the_commit(step) or strikes.creating("embeddings", "sentences")(step):
            seen.append(
                ([night.before, night.after].index(checks.tables(bench.store)), checks.mirror_is_marked(bench.store))
            )

    seen, bench.on_step, early = [], query, Results(bench.store)
    sentences = early.sql("FROM sentences ORDER BY ALL")
    checks.assert_finished(bench.run(*night.arguments), bench.store, night.after)
    assert list(dict.fromkeys(seen)) == [(0, True), (0, False), (1, False)]
    assert early.sql("FROM sentences ORDER BY ALL") == sentences


def test_the_same_night_twice_at_once_is_published_once(bench, rival, night):
    together = threading.Barrier(2, timeout=180)
    for own in (bench, rival):
        strikes.once_at_each(own, strikes.creating("manifests"), lambda _: together.wait())
    for command in [own.start(*night.arguments) for own in (bench, rival)]:
        command.wait()
    for own in (bench, rival):
        checks.assert_finished(own.commands[0].wait(), bench.store, night.after)


def test_the_loser_of_two_first_runs_becomes_the_winners_next_night(bench, rival, jobs):
    first, night = jobs
    strikes.once_at_each(bench, strikes.creating("manifests"), lambda _: rival.run(*first.arguments))
    ending = bench.run(*night.arguments)
    assert "Another run published first" in ending.errors
    checks.assert_finished(ending, bench.store, night.after)


@pytest.mark.parametrize("folder", ["tables/sentences", "tables"], ids=["copy", "marker"])
def test_a_run_that_is_overtaken_at_the_mirror_leaves_it_right(bench, rival, jobs, folder):
    """Just before it writes there, a later run commits, and is killed with the mirror half done."""
    first, night = jobs
    strikes.once_at_each(rival, strikes.creating("tables/topics"), lambda _: rival.kill_run())
    strikes.once_at_each(bench, strikes.creating(folder), lambda _: rival.run(*night.arguments))
    checks.assert_finished(bench.run(*first.arguments), bench.store, night.after)
