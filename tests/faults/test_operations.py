"""The other commands that change a store, killed and given again."""

import shutil
import signal

import pyarrow.parquet as pq
from rig import checks, strikes

from queries import rows


def test_a_backfill_is_killed_and_a_night_comes_between_its_slices(bench, jobs):
    def point(step):
        return step.act == "create" and step.path == "manifests/00000002.json"

    first, night = jobs
    backfill = "backfill", *first.arguments[1:], "--slice-size", 10
    strikes.once_at_each(bench, point, lambda _: bench.kill_run())
    assert bench.run(*backfill).status == -signal.SIGKILL
    assert rows(bench.store, "SELECT count(*) BETWEEN 1 AND 24 FROM documents") == [(True,)]
    assert bench.run(*night.arguments).status == 0
    assert bench.run(*backfill).status == 0

    for query in (  # doc_id may differ, since the night's correction can come before its article
        "SELECT source_id, text FROM documents ORDER BY ALL",
        "SELECT source_id, sentence_index, s.text FROM sentences s LEFT JOIN documents USING (doc_id) ORDER BY ALL",
    ):
        assert rows(bench.store, query) == rows(night.store, query)
    assert checks.mirror_is_marked(bench.store)
    checks.assert_nothing_redone(bench.steps)
    assert "All are whole" in bench.run("verify").output


def test_forgetting_is_killed_at_its_commit_and_while_it_erases(bench, night):
    def point(step):
        is_erasing = step.act == "remove" and step.folder in ("articles", "documents", "memory")
        return step.folder if is_erasing else strikes.creating("manifests", "tables/documents", "redactions")(step)

    def files_that_name(doc_id):
        tables = {path: pq.ParquetFile(path).read() for path in bench.store.rglob("*.parquet")}
        return [
            path for path, table in tables.items() if "text" in table.schema.names and doc_id in str(table.to_pydict())
        ]

    [(doc_id,)] = rows(bench.store, "SELECT doc_id FROM documents WHERE source_id = '0005'")
    before = shutil.copytree(bench.store, bench.folder / "before")
    forget = bench.rehearse("forget", "0005")
    shutil.rmtree(bench.store)
    shutil.copytree(before, bench.store)
    assert files_that_name(doc_id)

    strikes.repeat(bench, forget, point)
    assert not files_that_name(doc_id)
