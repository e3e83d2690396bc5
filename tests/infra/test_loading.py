"""`sentopic load`, into both databases. tests/flows/test_load.py follows a store through its changes."""

import os
import shutil
import signal
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date
from pathlib import Path

import duckdb
import pyarrow.compute as pc
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import sentopic
from sentopic import SentopicError
from sentopic.core import handover
from sentopic.core.tables import DOCUMENTS, MENTIONS, PUBLISHED, REJECTS, TOPICS
from sentopic.infra.loading import loader, refresh
from sentopic.infra.loading.changes import Changes, append, reconcile
from sentopic.infra.loading.ledger import Ledger
from sentopic.infra.locations import filesystem
from sentopic.infra.store import Store

from databases import (  # noqa: F401
    ON_POSTGRES,
    assert_holds,
    connected,
    contents,
    execute,
    fetch,
    is_postgres,
    main,
    new_database,
    target,
)
from postgres import PASSWORD
from processes import free_port, wait_until
from queries import rows

only_postgres = pytest.mark.parametrize("target", [ON_POSTGRES], indirect=True)
only_duckdb = pytest.mark.parametrize("target", ["duckdb"], indirect=True)

LABEL = "SELECT label FROM topics WHERE topic_id = 1"


def changes(loaded):
    return {name: rows for name, rows in loaded.tables.items() if rows}


def just_before_the_commit(monkeypatch, action):
    """Once, with every row written."""
    record = Ledger.record

    def record_and_act(*arguments):
        monkeypatch.setattr(Ledger, "record", record)
        record(*arguments)
        action()

    monkeypatch.setattr(Ledger, "record", record_and_act)


def python(code, *arguments, **options):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **options)


def test_every_table_arrives_with_its_key_indexes_and_comments(store, target):
    loaded = sentopic.load(store, target)
    assert_holds(target, store)
    assert (loaded.run_id, loaded.tables["documents"]) == (Store(store).published().run_id, Changes(added=62))
    comments = "SELECT comment FROM duckdb_columns() WHERE table_name = '{}' ORDER BY column_index"
    indexes = "SELECT sql FROM duckdb_indexes() WHERE table_name = '{}'"
    keys = """SELECT column_name FROM information_schema.key_column_usage WHERE table_name = '{}'
        ORDER BY ordinal_position"""
    if is_postgres(target):
        comments = (
            "SELECT description FROM pg_description WHERE objoid = '{}'::regclass AND objsubid > 0 ORDER BY objsubid"
        )
        indexes = "SELECT indexdef FROM pg_indexes WHERE tablename = '{}' AND indexdef NOT LIKE '%UNIQUE%'"
        assert fetch(target, "SELECT 1 FROM pg_stats WHERE (tablename, attname) = ('sentences', 'topic_id')")
    with connected(target) as connection:
        for table in PUBLISHED:
            found = [
                [one for (one,) in connection.execute(q.format(table.name)).fetchall()]
                for q in (comments, keys, indexes)
            ]
            assert found[:2] == [[column.meaning for column in table.columns], list(table.key)]
            indexed = [sql.partition("(")[2].rstrip(");").replace('"', "") for sql in found[2]]
            assert sorted(indexed) == sorted(map(", ".join, table.indexes))


def test_loading_again_reads_no_table_and_writes_nothing(store, target):
    def trace():
        if is_postgres(target):
            return [fetch(target, f"SELECT xmin::TEXT, ctid FROM {t}") for t in ("sentences", "_sentopic_tables")]
        return Path(target).stat().st_ino, Path(target).read_bytes()

    sentopic.load(store, target)
    before = trace()
    shutil.rmtree(store / "files")
    assert sentopic.load(store, target).lines()[0] == "No row changed."
    assert trace() == before


@pytest.mark.slow
def test_a_store_on_s3(store, bucket, target):
    filesystem(bucket).put(str(store), f"{bucket}/store", recursive=True)
    sentopic.load(f"{bucket}/store", target)
    assert_holds(target, store)


def test_views_added_columns_and_other_tables_survive(store, target):
    sentopic.load(store, target)
    execute(target, f"CREATE VIEW mine AS {LABEL}; CREATE TABLE notes AS SELECT 7 AS seven")
    execute(target, "ALTER TABLE topics ADD COLUMN desk TEXT DEFAULT 'x'; UPDATE topics SET desk = 'sport'")
    sentopic.rename(store, 1, "Renamed")
    assert changes(sentopic.load(store, target))["topics"] == Changes(changed=1)
    assert fetch(target, "SELECT DISTINCT label, seven, desk FROM mine JOIN topics USING (label), notes") == [
        ("Renamed", 7, "sport")
    ]


@only_postgres
def test_grants_survive_and_a_role_needs_only_its_schema(store, target):
    execute(target, "CREATE ROLE analyst; CREATE ROLE loader LOGIN PASSWORD 'x'; CREATE SCHEMA AUTHORIZATION loader")
    modest = target.replace(f"sentopic:{PASSWORD}", "loader:x")
    assert sentopic.load(store, modest).schema == "loader"
    execute(target, "GRANT SELECT ON loader.topics TO analyst")
    sentopic.rename(store, 1, "Renamed")
    sentopic.load(store, modest, text=False)
    assert fetch(target, "SELECT has_table_privilege('analyst', 'loader.topics', 'SELECT')") == [(True,)]
    with pytest.raises(SentopicError, match="permission denied"):
        sentopic.load(store, modest, schema="other")


@pytest.mark.parametrize(
    "theirs",
    [
        "CREATE TABLE Topics AS SELECT 1 AS mine",
        "CREATE VIEW topics AS SELECT 1 AS mine",
        "CREATE TABLE _sentopic_files AS SELECT 1 AS mine",
    ],
)
def test_a_name_that_is_taken_stops_the_load(store, target, theirs):
    execute(target, theirs)
    name = theirs.split()[2].lower()
    with pytest.raises(SentopicError, match=f"already has {name}, which sentopic did not create"):
        sentopic.load(store, target)
    assert fetch(target, f"SELECT * FROM {name}") == [(1,)]
    assert not fetch(target, "SELECT 1 FROM information_schema.tables WHERE table_name = 'documents'")


@pytest.mark.slow
def test_a_table_that_the_user_made_anew_is_theirs_and_a_dropped_or_emptied_one_returns(store, target):
    sentopic.load(store, target)
    execute(target, "CREATE TABLE t AS SELECT * FROM topics LIMIT 1; DROP TABLE topics; ALTER TABLE t RENAME TO topics")
    with pytest.raises(SentopicError, match="already has topics"):
        sentopic.load(store, target)
    assert "topics" not in refresh(store, target).tables
    assert fetch(target, "SELECT count(*) FROM topics") == [(1,)]

    execute(target, "DROP TABLE topics; TRUNCATE sentences")
    assert changes(sentopic.load(store, target)).keys() == {"topics", "sentences"}
    execute(target, "DELETE FROM sentences WHERE sentence_index = 0; UPDATE topics SET label = 'Edited'")
    mended = changes(sentopic.load(store, target, replace=True))
    assert mended == {"sentences": Changes(added=62), "topics": Changes(changed=3)}
    assert_holds(target, store)


def test_options_can_change_from_load_to_load(store, target):
    sentopic.track(store, "Bank", ["bank"])
    sentopic.load(store, target)
    sentopic.load(store, target, since="2024-03-04", text=False)
    recent = "SELECT doc_id FROM documents WHERE published_at >= '2024-03-04'"
    for query, condition in {
        **{
            f"SELECT doc_id FROM {t}": f"doc_id IN ({recent})"
            for t in ("documents", "sentences", "passages", "mentions")
        },
        **{f"SELECT day FROM {table}": "day >= '2024-03-04'" for table in ("topic_trends", "outlet_trends")},
        "SELECT n_sentences FROM topics": "true",
    }.items():
        assert sorted(fetch(target, query)) == sorted(rows(store, f"{query} WHERE {condition}")) != [], query
    everything = repr(contents(target))
    quotes = "SELECT text FROM sentences UNION SELECT metadata FROM documents UNION SELECT excerpt FROM rejects"
    assert not [text for (text,) in rows(store, quotes) if text and len(text) > 5 and text in everything]

    sentopic.load(store, target)
    assert_holds(target, store)
    sentopic.load(store, target, since=date(2999, 1, 1))
    assert fetch(target, "SELECT count(*) FROM sentences") == [(0,)]


@pytest.mark.slow
def test_tables_loaded_earlier_keep_up_and_keep_their_options(store, target):
    assert sentopic.load(store, target, tables=["sentences"], text=False).tables.keys() == {"sentences"}
    sentopic.merge(store, 1, 2)
    assert sentopic.load(store, target, tables="topics,runs").tables.keys() == {"sentences", "topics", "runs"}
    assert changes(refresh(store, target)) == {}
    sizes = "SELECT topic_id, count(*), {} FROM sentences GROUP BY 1 ORDER BY 1"
    assert fetch(target, sizes.format("count(text)")) == rows(store, sizes.format(0))


@pytest.mark.slow
def test_a_moved_store_goes_on_but_an_older_copy_or_another_store_needs_replace(store, target, tmp_path):
    other = shutil.copytree(store, tmp_path / "other")
    sentopic.rename(store, 1, "Ours")
    sentopic.load(store, target)
    moved = store.rename(tmp_path / "moved")
    assert changes(sentopic.load(moved, target)) == {}
    for _ in range(2):  # first it is behind, and then it has gone its own way
        with pytest.raises(SentopicError, match=f"of {moved}, which this store does not have"):
            sentopic.load(other, target)
        sentopic.rename(other, 1, f"Theirs {_}")
    assert_holds(target, moved)
    sentopic.load(other, target, replace=True)
    assert_holds(target, other)

    shutil.rmtree(other)
    sentopic.load(shutil.copytree(moved, other), target)  # restored in its place
    assert_holds(target, moved)


@pytest.mark.parametrize("schema", ['a"; DROP TABLE topics; --', "O'Neil 100% \\ é.x", "news"])
def test_any_name_is_just_a_schema(store, target, schema):
    for n_added in (3, 0):
        assert sentopic.load(store, target, schema=schema, tables="topics").tables["topics"].added == n_added
    assert fetch(target, "SELECT table_schema FROM information_schema.tables WHERE table_name = 'topics'") == [
        (schema,)
    ]


@pytest.mark.slow
def test_a_later_release_adds_its_columns_indexes_and_comments(store, target, monkeypatch):
    earlier = [replace(table, meaning="Old.", columns=table.columns[:-2], indexes=()) for table in (DOCUMENTS, TOPICS)]
    with monkeypatch.context() as patch:
        patch.setattr(handover, "PUBLISHED", earlier)
        sentopic.load(store, target)
    execute(target, f"CREATE VIEW mine AS {LABEL}")
    assert sentopic.load(store, target).tables["documents"] == Changes(changed=62)
    assert_holds(target, store)
    catalogue = "SELECT comment, index_count FROM duckdb_tables() WHERE table_name = 'documents'"
    if is_postgres(target):
        catalogue = (
            "SELECT obj_description(indrelid), count(*) FROM pg_index WHERE indrelid = 'documents'::regclass GROUP BY 1"
        )
    [(comment, n_indexes)] = fetch(target, catalogue)
    assert (comment.startswith(DOCUMENTS.meaning), n_indexes) == (True, 3)
    assert fetch(target, "SELECT * FROM mine") == rows(store, LABEL)


@only_postgres
def test_a_new_column_does_not_wait_long_for_a_reader(store, target):
    sentopic.load(store, target, tables="topics")
    execute(target, "ALTER TABLE topics DROP COLUMN coherence")
    with connected(target) as reader:
        reader.execute(f"BEGIN; {LABEL}")
        with pytest.raises(SentopicError, match="needs a new column, but a query"):
            refresh(store, target)
    assert changes(refresh(store, target)) == {"topics": Changes(changed=3)}


@only_postgres
def test_readers_are_never_blocked_and_see_one_whole_run(store, target, monkeypatch):
    sentopic.load(store, target)
    before, seen = contents(target), []
    sentopic.merge(store, 1, 2)
    just_before_the_commit(monkeypatch, lambda: seen.append(contents(target)))
    with connected(target) as reader:  # its locks would hold up a TRUNCATE, a DROP or an ALTER
        reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
        for table in PUBLISHED:
            reader.execute(f"SELECT * FROM {table.name}")
        sentopic.load(store, f"{target}?options=-clock_timeout%3D5s")
        assert Counter(reader.execute("SELECT * FROM sentences")) == before["sentences"]
    assert seen == [before]
    assert_holds(target, store)
    assert contents(target)["sentences"] != before["sentences"]


HOLDER = """
import sys, duckdb
try:
    database = duckdb.connect(sys.argv[1], read_only=sys.argv[2] == "read")
except duckdb.Error:
    sys.exit(print("refused"))
print("open", flush=True)
for query in sys.stdin:
    print(database.execute(query).fetchall(), flush=True)
"""


@only_duckdb
def test_other_processes_read_a_duckdb_file_during_a_load_and_none_can_write(store, target, monkeypatch):
    sentopic.load(store, target, tables="topics")
    Path(target).chmod(0o640)
    old, meanwhile = f"{rows(store, LABEL)}\n", []
    sentopic.rename(store, 1, "Renamed")
    just_before_the_commit(
        monkeypatch,
        lambda: meanwhile.extend(python(HOLDER, target, how).communicate(LABEL)[0] for how in ("read", "write")),
    )
    reader = python(HOLDER, target, "read")
    assert reader.stdout.readline() == "open\n"
    refresh(store, target)
    assert reader.communicate(LABEL)[0] == old
    assert meanwhile == [f"open\n{old}", "refused\n"]
    assert (fetch(target, LABEL), Path(target).stat().st_mode & 0o777) == ([("Renamed",)], 0o640)


@only_duckdb
def test_a_duckdb_file_that_is_open_for_writing_is_left_alone_and_a_crashed_writer_loses_nothing(store, target):
    with duckdb.connect(target), pytest.raises(SentopicError, match="open for writing elsewhere"):
        sentopic.load(store, target)
    with python(HOLDER, target, "write") as writer:
        print("CREATE TABLE notes AS SELECT 7", file=writer.stdin, flush=True)
        assert [writer.stdout.readline() for _ in range(2)] == ["open\n", "[(1,)]\n"]
        with pytest.raises(SentopicError, match="open for writing elsewhere"):
            sentopic.load(store, target)
        writer.kill()
    assert Path(f"{target}.wal").exists()
    sentopic.load(store, target, tables="topics")
    assert fetch(target, "SELECT *, (SELECT count(*) FROM topics) FROM notes") == [(7, 3)]


KILLED = """
import os, sys, sentopic
from sentopic.infra.loading.ledger import Ledger
Ledger.record = lambda *_: os.kill(os.getpid(), 9)
sentopic.load(*sys.argv[1:])
"""


@pytest.mark.slow
def test_a_killed_load_changes_nothing(store, target, tmp_path):
    sentopic.load(store, target)
    before = contents(target)
    sentopic.merge(store, 1, 2)
    with python(KILLED, store, target) as process:
        assert process.wait() == -signal.SIGKILL
    assert contents(target) == before
    sentopic.load(store, target)
    assert_holds(target, store)
    assert not list(tmp_path.glob(".*.loading"))


def test_a_load_that_waits_for_another_takes_the_run_that_is_last_by_then(store, target, monkeypatch):
    opened, waiting, later = loader.opened, [], []

    def overlap():
        monkeypatch.setattr(loader, "opened", lambda *given: waiting.append(True) or opened(*given))
        later.append(pool.submit(sentopic.load, store, target))
        wait_until(lambda: waiting)  # it has read the manifest
        sentopic.rename(store, 1, "Renamed")
        assert not later[0].done()

    just_before_the_commit(monkeypatch, overlap)
    with ThreadPoolExecutor(1) as pool:
        sentopic.load(store, target)
    assert changes(later[0].result())["topics"] == Changes(changed=1)
    assert_holds(target, store)


@only_duckdb
def test_a_file_that_vanishes_means_a_new_start_if_the_store_has_moved_on_and_else_a_fault(store, target, monkeypatch):
    read = Store.read

    def overtaken(*arguments):
        monkeypatch.setattr(Store, "read", read)
        sentopic.rename(store, 1, "Renamed")
        raise FileNotFoundError

    monkeypatch.setattr(Store, "read", overtaken)
    sentopic.load(store, target, tables="topics")
    assert fetch(target, LABEL) == [("Renamed",)]
    shutil.rmtree(store / "files" / "passages")
    with pytest.raises(SentopicError, match=r"is missing .*passages.*verify --repair"):
        sentopic.load(store, target)
    assert refresh(store, target).tables.keys() == {"topics"}


ODD = st.sampled_from(["", "a", "A", " a", "NULL", "\\N", '"', ",", "x\n\\.\ny", "\r", "央😀"])
ROWS = {
    REJECTS: st.lists(
        st.tuples(st.sampled_from("12"), st.just("f"), st.none() | st.just(1), st.just(""), st.none() | ODD)
    ),
    MENTIONS: st.lists(
        st.tuples(ODD, st.sampled_from("12"), st.just(0), st.integers(1, 2), ODD), unique_by=lambda row: row[:3]
    ),
}


@pytest.mark.parametrize("table", ROWS, ids=["without a key", "with a key"])
def test_any_rows_become_any_others_by_the_fewest_writes(target, table):
    unit = "doc_id" if table.key else "run_id"

    @settings(max_examples=40, suppress_health_check=[HealthCheck.differing_executors])
    @given(ROWS[table], ROWS[table], st.sampled_from([None, ["1"]]))
    def check(old, new, units):
        def arrow(rows):
            return table.from_rows([dict(zip(table.schema.names, row, strict=True)) for row in rows])

        if units:
            place = table.schema.names.index(unit)
            new = [row for row in new if row[place] in units] + [row for row in old if row[place] not in units]
        database.execute(f"DELETE FROM {database.name_of(table)}")
        append(database, table, [arrow(old)])
        done = reconcile(database, table, [arrow(new).filter(pc.field(unit).isin(units or ["1", "2"]))], units)
        assert Counter(database.fetch(f"SELECT * FROM {database.name_of(table)}")) == Counter(new)
        assert done.added + done.changed == (Counter(new) - Counter(old)).total()
        assert done.removed + done.changed == (Counter(old) - Counter(new)).total()

    with loader.opened(target, None) as database:
        database.start_writing()
        database.create(table)
        check()


@only_postgres
@pytest.mark.parametrize(
    "url",
    [
        "postgresql://sentopic:hunter2@{server}",
        "postgresql://sentopic:x@hunter2@{server}",
        "postgresql://127.0.0.1:hunter2/x@{server}",
        "postgresql://sentopic:hunter2%zz@{server}",
        "postgresql://sentopic@{server}?password=hunter2&bad",
        "postgresql://sentopic:hunter2@127.0.0.1:{closed}/news",
        "postgresql+psycopg://sentopic:hunter2@{server}",
        "host=127.0.0.1 password=hunter2",
    ],
)
def test_no_error_repeats_a_password(store, target, url):
    with pytest.raises(SentopicError) as refusal:
        sentopic.load(store, url.format(server=target.partition("@")[2], closed=free_port()))
    assert "hunter2" not in str(refusal.value)
    assert (refusal.value.__cause__, refusal.value.__context__) == (None, None)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "The target is a local file that ends in .duckdb"),
        (["s3://bucket/news.duckdb"], "The target is a local file"),
        (["missing/news.duckdb"], "There is no folder"),
        (["text.duckdb"], "not a valid DuckDB database"),
        (["news.duckdb", "--tables", "topics,tpics"], "There is no table 'tpics'. The tables are documents, "),
        (["news.duckdb", "--tables", ""], "Name at least one table"),
        (["news.duckdb", "--since", "3/4/2024"], "is not a day"),
        (["news.duckdb", "--schema", ""], "cannot be the name of a schema"),
        (["news.duckdb", "--store", "nowhere"], "There is no published run"),
        (["postgresql://127.0.0.1:1/news", "--schema", "é" * 32], "at most 63 bytes"),
    ],
)
def test_a_mistake_gets_one_message_and_leaves_no_database(
    store, tmp_path, monkeypatch, capsys, main, arguments, message
):
    monkeypatch.chdir(tmp_path)
    Path("text.duckdb").write_text("Someone's notes.")
    assert main(["load", "--store", str(store), *arguments]) == 1
    assert message in capsys.readouterr().err
    assert {file.name: file.read_text() for file in tmp_path.glob("*.duckdb")} == {"text.duckdb": "Someone's notes."}


COMMAND = """
import sys
from sentopic.cli import main
main(["load", "--tables", "sentences", "--no-text", "--since", "2024-03-09"])
print([name for name in ("torch", "prefect", "dask", "mlflow") if name in sys.modules])
"""


def test_the_command_takes_its_target_from_the_environment_and_starts_nothing_heavy(store, target):
    given = {"SENTOPIC_STORE": str(store), "SENTOPIC_DATABASE_URL": target, "SENTOPIC_DATABASE_SCHEMA": "desk"}
    lines = python(COMMAND, env=os.environ | given).communicate()[0].splitlines()
    assert (lines[0], lines[-1]) == ("sentences: 9 added, 0 changed, 0 removed.", "[]")
    assert fetch(target, "SELECT count(*), count(text) FROM desk.sentences") == [(9, 0)]
