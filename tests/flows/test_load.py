"""A database that follows a store through every kind of change, and the flows' last step."""

import os
import random
import shutil
from collections import Counter
from pathlib import Path

import httpx
import pytest
from prefect.blocks.system import Secret

import sentopic
from sentopic import SentopicError
from sentopic.core.tables import PUBLISHED
from sentopic.flows.loading import SECRET_BLOCK, load_flow
from sentopic.infra.environment import home
from sentopic.infra.loading.changes import Changes
from sentopic.infra.store import Store

from databases import assert_holds, contents, fetch, is_postgres, main, new_database, target  # noqa: F401
from newsroom import articles, json_lines, story
from postgres import PASSWORD
from queries import rows

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("tasks_run_here")]


def fewest_changes(table, before, after):
    come, gone = after - before, before - after
    places = [table.schema.names.index(name) for name in table.key]
    keys = [{tuple(row[place] for place in places) for row in side} for side in (come, gone)]
    n_changed = len(keys[0] & keys[1]) if table.key else 0
    return Changes(come.total() - n_changed, n_changed, gone.total() - n_changed)


def test_only_the_changes_move_and_no_old_file_is_needed(store, night, new_database, tmp_path, monkeypatch):
    [corrected] = articles(1, start=7)
    corrected |= {"text": corrected["text"] + " " + story("finance", random.Random(1), 1), "updated": "2024-04-01"}

    def compacting_night():
        monkeypatch.setattr("sentopic.tasks.compact._FEWEST_MERGED", 2)
        shards = {shard.name for shard in Store(store).published().shards if shard.is_trained_on}
        night(store, articles(1, start=200))
        assert not shards & {shard.name for shard in Store(store).published().shards}

    steps = {
        "track": lambda: sentopic.track(store, "Bank", ["bank"]),
        "night": lambda: night(store, [*articles(5, start=100), {"id": "empty", "text": ""}]),
        "correction": lambda: night(store, [corrected]),
        "merge": lambda: sentopic.merge(store, 1, 2),
        "rollback": lambda: sentopic.rollback(store),
        "relabel": lambda: sentopic.relabel(store),
        "forget": lambda: sentopic.forget(store, ["mixed", "0000"]),
        "compaction": compacting_night,
    }
    databases, done, read, opened = [str(tmp_path / "news.duckdb"), new_database()], {}, Store.read, []
    monkeypatch.setattr(Store, "read", lambda self, file, *rest: opened.append(file) or read(self, file, *rest))
    for database in databases:
        sentopic.load(store, database)
    for name, step in steps.items():
        before, old_files = contents(databases[0]), set(Store(store).published().files)
        step()
        for database in databases:
            opened.clear()
            done[name] = sentopic.load(store, database).tables
            assert set(opened) <= set(Store(store).published().files) - old_files, name
            assert_holds(database, store)
            after = contents(database)
            assert done[name] == {t.name: fewest_changes(t, before[t.name], after[t.name]) for t in PUBLISHED}, name
            if is_postgres(database):  # the server's own word on which rows the last transaction wrote
                written = "SELECT count(*) FROM sentences WHERE xmin = (SELECT xmin FROM _sentopic_tables LIMIT 1)"
                assert fetch(database, written) == [(done[name]["sentences"].added + done[name]["sentences"].changed,)]

    assert (done["night"]["documents"], done["night"]["rejects"]) == (Changes(added=5), Changes(added=1))
    assert done["correction"]["documents"] == Changes(changed=1)
    assert done["rollback"]["sentences"] == done["merge"]["sentences"] != Changes()
    assert done["forget"]["documents"].removed == 2
    assert done["compaction"]["documents"] == Changes(added=1)


def test_long_keys_and_odd_characters_do_not_stop_a_load(store, night, new_database, tmp_path):
    noise = random.Random(0).randbytes(4000).hex()
    first, second = articles(2, start=100)
    odd = {"text": ["The bank fell.\0", "\\.", "x\n\\.\ny"], "outlet": "nul\0", "id": "odd\0", "date": "2024-03-01"}
    night(store, [first | {"outlet": f"{noise}a"}, second | {"outlet": f"{noise}b"}, odd])
    joined = "SELECT count(DISTINCT outlet) FROM documents JOIN outlet_trends USING (outlet)"
    lengths = "SELECT length(text) FROM sentences"
    for database in (str(tmp_path / "news.duckdb"), new_database()):
        sentopic.load(store, database)
        assert fetch(database, joined) == rows(store, joined) == [(4,)]
        assert Counter(fetch(database, lengths)) == Counter(rows(store, lengths))
        assert not any(sentopic.load(store, database, replace=True).tables.values())


def test_a_store_of_an_earlier_format_loads_and_its_upgrade_moves_no_sentence(target, tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "formats" / "version-3.zip", tmp_path / "old")
    [store] = [folder.parent for folder in (tmp_path / "old").rglob("manifests")]
    assert sentopic.load(store, target).tables["sentences"].added == rows(store, "SELECT count(*) FROM sentences")[0][0]
    sentopic.rename(store, 1, "Renamed")
    assert sentopic.load(store, target).tables["sentences"] == Changes()
    assert_holds(target, store)


def test_a_failed_load_fails_the_flow_but_not_the_run_and_an_idle_night_catches_up(
    store, new_database, tmp_path, monkeypatch, capsys, caplog, main
):
    (news := tmp_path / "news.jsonl").write_text(json_lines(articles(3, start=100)))
    command, url = ["run", str(news), "--store", str(store), "--load"], new_database()
    monkeypatch.setenv("SENTOPIC_DATABASE_SCHEMA", "desk")
    monkeypatch.setenv("SENTOPIC_DATABASE_URL", f"{url}_missing")
    assert main(command) == 1
    assert rows(store, "SELECT count(*) FROM documents") == [(65,)]
    monkeypatch.setenv("SENTOPIC_DATABASE_URL", url)
    assert main(command) == 0
    assert_holds(url, store, "desk.")

    api = os.environ["PREFECT_API_URL"]
    kept = "".join(
        httpx.post(f"{api}/{kind}/filter", json={"sort": newest_first}, trust_env=False).raise_for_status().text
        for kind, newest_first in [("flow_runs", "START_TIME_DESC"), ("artifacts", "CREATED_DESC")]
    )
    shown = "".join(capsys.readouterr()) + caplog.text
    assert "The store is sound, but the database could not be loaded. PostgreSQL: " in shown
    assert "documents: 65 added" in kept
    assert PASSWORD not in kept + shown + repr(fetch(url, "SELECT * FROM desk._sentopic_tables"))
    records = [file for file in [*home().parent.rglob("*"), *store.rglob("*")] if file.is_file()]
    assert {"prefect.db", "mlflow.db"} <= {file.name for file in records}
    assert not [file for file in records if PASSWORD.encode() in file.read_bytes()]


def test_the_step_takes_its_url_from_a_secret_block_and_keeps_the_options(store, night, new_database):
    with pytest.raises(
        SentopicError, match=f"SENTOPIC_DATABASE_URL, or in a Prefect Secret block called {SECRET_BLOCK}"
    ):
        load_flow(str(store))
    sentopic.load(store, url := new_database(), tables="documents", text=False)
    Secret(value=url).save(SECRET_BLOCK)
    try:
        night(store, articles(3, start=100), load=True)
    finally:
        Secret.delete(SECRET_BLOCK)
    assert fetch(url, "SELECT count(*), count(text), to_regclass('sentences') FROM documents") == [(65, 0, None)]


def test_a_deployed_load_refuses_a_file_that_would_vanish(store, monkeypatch):
    monkeypatch.setenv("SENTOPIC_DATABASE_URL", "news.duckdb")
    with pytest.raises(SentopicError, match="is a relative path"):
        load_flow(str(store))


def test_an_unreadable_file_keeps_the_others_from_neither_store_nor_database(store, run, tmp_path, monkeypatch):
    (tmp_path / "good.jsonl").write_text(json_lines(articles(1, start=100)))
    (tmp_path / "odd.jsonl").write_text(json_lines([{"prose": ["The striker scored. Twice.", ""]}]))
    monkeypatch.setenv("SENTOPIC_DATABASE_URL", database := str(tmp_path / "news.duckdb"))
    with pytest.raises(SentopicError, match="it has no text column"):
        run(tmp_path / "*.jsonl", store, load=True)
    assert fetch(database, "SELECT count(*) FROM documents") == [(63,)]


def test_forgetting_and_rolling_back_reach_the_database(store, tmp_path, monkeypatch, main):
    monkeypatch.setenv("SENTOPIC_DATABASE_URL", database := str(tmp_path / "news.duckdb"))
    sentopic.rename(store, 1, "Renamed")
    sentopic.load(store, database)
    for command in (["rollback"], ["forget", "mixed"]):
        assert main([*command, "--store", str(store), "--load"]) == 0
        assert_holds(database, store)
    assert fetch(database, "SELECT count(*) FROM documents") == [(61,)]
