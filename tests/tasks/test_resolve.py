"""Reading and resolving, as plain functions on a real store."""

import random

from sentopic.core.records import resolve as core_resolve
from sentopic.core.records.resolve import Tally
from sentopic.infra.settings import DEFAULTS
from sentopic.infra.sources import list_sources
from sentopic.infra.staging import staging
from sentopic.infra.store import Store
from sentopic.tasks import read
from sentopic.tasks.resolve import resolve_records

import newsroom


def resolve(folder, store):
    with staging(store, "run") as scratch:
        readings = [read.Reading(file, DEFAULTS) for file in list_sources([str(folder)], store).files]
        receipt = read.read_files.fn(scratch, readings, "run")
        resolved = resolve_records.fn(scratch, None, receipt)
    return resolved, [store.read(shard.files["articles"]).to_pylist() for shard in resolved.shards]


def test_shards_are_bounded_in_date_order_and_the_same_each_time(tmp_path, monkeypatch):
    monkeypatch.setattr(core_resolve, "_LARGEST_SHARD", 20_000)
    monkeypatch.setattr(read, "_BUFFERED_CHARACTERS", 50_000)
    records = newsroom.articles(300)
    late_copies = [record | {"id": "c" + record["id"], "date": "2025-01-01"} for record in records[::3]]
    everything = records + late_copies + records[:7]
    random.Random(0).shuffle(everything)
    (tmp_path / "a.jsonl").write_text(newsroom.json_lines(everything))

    resolved, shards = resolve(tmp_path, Store(tmp_path / "store"))
    assert resolved.tally == Tally(407, 400, n_copies=100, n_undated=0, n_repeats=7, n_rejects=0)
    assert all(sum(len(article["text"]) for article in shard) < 21_000 for shard in shards)
    dates = [article["published_at"] for shard in shards for article in shard]
    assert dates == sorted(dates)
    home = {a["doc_id"]: shard.name for shard, articles in zip(resolved.shards, shards, strict=True) for a in articles}
    for shard, articles in zip(resolved.shards, shards, strict=True):
        assert {bool(shard.copies_of)} == {article["source_id"].startswith("c") for article in articles}
        assert set(shard.copies_of) == {home[a["duplicate_of"]] for a in articles if a["duplicate_of"]}
    assert resolve(tmp_path, Store(tmp_path / "store"))[0].shards == resolved.shards


def test_nothing_is_taken_from_a_file_that_turns_out_unreadable(tmp_path):
    (tmp_path / "a.csv").write_text('id,text\n1,Fine.\n2,\n3,"Open.\n4,Lost.\n')
    (tmp_path / "b.csv").write_text("id,text\n5,Kept.\n")
    resolved, [[article]] = resolve(tmp_path, Store(tmp_path / "store"))
    assert article["text"] == "Kept."
    assert resolved.tally == Tally(2, 1, n_copies=0, n_undated=1, n_repeats=0, n_rejects=1)
