"""Dated sources, clean-up and the choice of shards to merge."""

import os
import time
from datetime import date, timedelta

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentopic import Results, SentopicError, rename
from sentopic.core.recency import Latest, Window, today
from sentopic.infra import cleanup
from sentopic.infra import store as store_module
from sentopic.infra.cleanup import remove_unreferenced
from sentopic.infra.dated_sources import by_day
from sentopic.infra.locations import create, filesystem
from sentopic.infra.manifest import Shard, StoredFile, replaced
from sentopic.infra.sources import list_sources
from sentopic.infra.store import Store
from sentopic.tasks.compact import groups_to_merge


def ago(days):
    return today() - timedelta(days)


def test_a_dated_source_lists_from_before_its_last_run_until_tomorrow(location):
    for days in (-2, -1, 0, 7, 8):
        create(f"{location}/in/{ago(days):%Y/%m/%d}/09/a.jsonl", b"x")

    def listed(source, last, look_back):
        return [file.address for file in list_sources([source], None, {source: by_day(source, last, look_back)}).files]

    expected = [f"{location}/in/{ago(days):%Y/%m/%d}/09/a.jsonl" for days in (7, 0, -1)]
    assert listed(f"{location}/in/{{date:%Y/%m/%d}}", ago(5), 2) == expected
    assert listed(f"{location}/in/{{date:%Y}}/{{date:%m/%d}}/*/*.jsonl", today(), 3) == expected[1:]
    assert listed(f"{location}/in/day={{date}}", today(), 3) == []
    with pytest.raises(SentopicError, match="does not exist"):
        listed(f"{location}/typo/{{date}}", today(), 3)
    with pytest.raises(SentopicError, match=r"Write \* for hours"):
        by_day("/in/{date:%Y/%m/%d/%H}", today(), 3)


def test_the_last_days_are_an_old_archives_own_and_no_future_dates():
    def dates(*published):
        days = {"published_at": published, "file_time": [ago(40)] * len(published)}
        return pa.table({name: pa.array(own, pa.date32()) for name, own in days.items()})

    archive = dates(date(1987, 2, 28), date(1987, 3, 1), date(1987, 3, 31), ago(-400), None)
    window = Window.before(Latest.of(archive))
    assert window.holds(archive).to_pylist() == [False, True, True, True, False]
    assert [window.reaches(Latest.of(archive[n : n + 1])) for n in range(5)] == [False, True, True, True, False]


def age(folder, days):
    for file in folder.rglob("*"):
        os.utime(file, (time.time() - days * 86400,) * 2)


def test_a_file_goes_only_when_no_manifest_has_named_it_for_14_days(store):
    target, reader = Store(store), Results(store)
    orphan, reused = (target.make("kind", digit * 24, lambda: pa.table({"n": [1]})) for digit in "01")
    left = target.write(f"staging/killed-run/{'2' * 24}.parquet", b"x")
    (store / "files/notes.txt").write_text("mine")
    age(store, 13)
    assert remove_unreferenced(target) == 0

    age(store, 100)
    rename(store, 0, "New name")
    target.make("kind", "1" * 24, pytest.fail)
    checkpoints = target.sizes("files/checkpoints")
    assert remove_unreferenced(target) == 2 + len(checkpoints)
    assert [(store / file.path).exists() for file in (orphan, left, reused)] == [False, False, True]
    assert len(reader.sql("FROM topics")) == 3

    age(store, 15)
    assert remove_unreferenced(target) > 1
    assert {f"{file.relative_to(store)}" for file in store.glob("files/*/*")} == target.head().paths
    assert (store / "files/notes.txt").exists()
    assert len(list(store.glob("manifests/*"))) == 2


def test_clean_up_and_renewal_work_on_s3(first_night, bucket, monkeypatch):
    filesystem(bucket).put(str(first_night[0] / "store"), f"{bucket}/store", recursive=True)
    target = Store(f"{bucket}/store")
    _, reused = (target.keep("kind", data) for data in (b"orphan", b"reused"))
    time.sleep(3.1)  # S3 keeps whole seconds
    monkeypatch.setattr(store_module, "RENEWED_AFTER", timedelta(seconds=1))
    monkeypatch.setattr(cleanup, "GRACE", timedelta(seconds=3))
    target.keep("kind", b"reused")
    checkpoints = target.sizes("files/checkpoints")
    assert remove_unreferenced(target) == 1 + len(checkpoints)
    assert set(target.times("files")) == {*target.head().paths, reused.path}


@given(st.lists(st.tuples(st.integers(1, 20_000), st.booleans()), max_size=120))
def test_however_nights_come_few_shards_stay_small_and_none_grows_too_large(nights):
    def shard(name, size, near_copies):
        files = {"articles": StoredFile(path=f"{name}.parquet", size=1)}
        return Shard(files=files, n_documents=1, n_sentences=size, near_copies=near_copies)

    shards = []
    for number, night in enumerate(nights):
        successors = {}
        for group in groups_to_merge(shards := [*shards, shard(number, *night)]):
            [kind] = {old.near_copies for old in group}
            merged = shard(f"{number}-{group[0].name}", sum(old.n_sentences for old in group), kind)
            successors |= {old.name: merged for old in group}
        shards = replaced(shards, successors)
        assert sum(own.n_sentences < 15_000 for own in shards) <= 14
        assert max(own.n_sentences for own in shards) <= 30_000
    assert sum(own.n_sentences for own in shards) == sum(size for size, _ in nights)
