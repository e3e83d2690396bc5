import json
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

from sentopic import SentopicError
from sentopic.infra.locations import absolute, create, filesystem
from sentopic.infra.mirror import repair_mirror
from sentopic.infra.sources import list_sources
from sentopic.infra.store import CommitConflict, Store, manifest_path


def test_racing_writers_have_one_winner(location):
    with ThreadPoolExecutor(8) as pool:
        won = list(pool.map(lambda n: create(f"{location}/a/file", bytes([n]) * 1000), range(8)))
    assert won.count(True) == 1
    assert Store(location).read_bytes("a/file") == bytes([won.index(True)]) * 1000
    assert Store(location).sizes("a") == {"file": 1000}


def test_finished_work_is_not_done_again(location):
    store, table = Store(location), pa.table({"n": [1]})
    first = store.make("kind", "key", lambda: table)
    assert store.make("kind", "key", pytest.fail) == first
    assert store.read(first) == table


def test_a_commit_may_be_repeated_but_not_overtaken(location, first_night):
    store, manifest = Store(location), Store(first_night[0] / "store").head()
    assert store.head() is None
    store.commit(manifest)
    assert store.commit(manifest) == manifest
    with pytest.raises(CommitConflict):
        store.commit(manifest.model_copy(update={"run_id": "another"}))
    assert store.head() == manifest


@pytest.mark.parametrize(
    ("content", "message"),
    [(json.dumps({"format_version": 99}), "format version 99.*Upgrade"), ("{", "1.json is damaged")],
)
def test_a_newer_or_damaged_manifest_is_refused(tmp_path, content, message):
    Store(tmp_path).write(manifest_path(1), content.encode())
    with pytest.raises(SentopicError, match=message):
        Store(tmp_path).head()


def test_the_mirror_is_repaired_and_other_peoples_files_stay(store):
    def contents():
        return {file: file.read_bytes() for file in (store / "tables").rglob("*") if file.is_file()}

    (store / "tables/sentences/notes.txt").write_text("mine")
    before = contents()
    next((store / "tables/sentences").glob("*.parquet")).write_bytes(b"PAR1")
    next((store / "tables/topics").glob("*.parquet")).rename(store / "tables/topics" / f"{'0' * 24}.parquet")
    (store / "tables/_SUCCESS").unlink()
    repair_mirror(Store(store))
    assert contents() == before


@pytest.mark.parametrize(
    "address", ["s3://key:hunter2@bucket/a", "s3://key:hun/ter2@bucket", "ftp://me:hunter2@host/a"]
)
def test_an_address_with_a_password_is_refused_and_not_repeated(address):
    with pytest.raises(SentopicError) as refusal:
        absolute(address)
    assert "ter2" not in str(refusal.value)


def test_a_missing_bucket_is_named(s3_server):
    with pytest.raises(SentopicError, match="s3://no-such-bucket"):
        Store("s3://no-such-bucket/store").head()


def test_sources_are_files_folders_and_globs(location):
    wanted = ["a.jsonl", "b[1].csv.gz", "day=1/c.parquet"]
    unwanted = [".d.csv", "_temporary/e.csv", "out/files/f.parquet", "old/tables/g.parquet", f"old/{manifest_path(1)}"]
    for name in [*wanted, *unwanted, "README.md", "h.pdf"]:
        create(f"{location}/{name}", b"x")

    def listed(*sources):
        files = list_sources([f"{location}{source}" for source in sources], Store(f"{location}/out")).files
        return [file.address.removeprefix(f"{location}/") for file in files]

    assert listed("", "/a.jsonl") == listed("/*") == wanted
    assert listed("/b[1].csv.gz", "/day=*") == wanted[1:]
    assert listed("/**/*.jsonl") == wanted[:1]
    for source, message in {
        "/z.csv": "does not exist",
        "/z*": "No file matches",
        "/h.pdf": ".jsonl",
        "/out/files": "keeps for itself",
    }.items():
        with pytest.raises(SentopicError, match=message):
            listed(source)


def test_a_files_version_changes_with_its_content(location):
    def version():
        return list_sources([location], Store(f"{location}/out")).files[0].version

    create(f"{location}/a.csv", b"one")
    before = version()
    assert version() == before
    filesystem(location).pipe_file(f"{location}/a.csv", b"more")
    assert version() != before


def test_a_linked_file_is_followed(tmp_path):
    (tmp_path / "real.csv").write_text("12345")
    (tmp_path / "in").mkdir()
    (tmp_path / "in/link.csv").symlink_to(tmp_path / "real.csv")
    assert [file.size for file in list_sources([str(tmp_path / "in")], Store(tmp_path / "out")).files] == [5]
