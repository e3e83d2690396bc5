import csv
import io
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sentopic
from sentopic import Results, SentopicError
from sentopic.cli import main
from sentopic.core.spreadsheet import inert_rows
from sentopic.core.tables import PUBLISHED
from sentopic.infra.locations import filesystem
from sentopic.infra.store import Store

from queries import rows


def test_parquet_files_hold_the_tables(store, location):
    written = sentopic.export(store, f"{location}/out")
    assert len(filesystem(location).ls(f"{location}/out")) == len(PUBLISHED)
    for table, (address, n_rows) in zip(PUBLISHED, written.items(), strict=True):
        exported = pq.read_table(pa.BufferReader(filesystem(location).cat_file(address)))
        assert exported.to_pylist() == Results(store).sql(f"FROM {table.name}").to_pylist()
        assert (exported.schema.types, len(exported)) == (table.schema.types, n_rows)


def test_csv_keeps_the_text_and_runs_no_formula(store, tmp_path, capsys):
    assert main(["export", "--store", str(store), str(tmp_path), "--format", "csv", "--tables", "documents"]) == 0
    assert capsys.readouterr().out == f"{tmp_path}/documents.csv: 62 rows.\n"
    text = (tmp_path / "documents.csv").read_bytes().decode()
    assert text.startswith("\ufeffdoc_id,source_id,")
    articles = list(csv.DictReader(io.StringIO(text)))
    assert [(article["text"],) for article in articles] == rows(store, "SELECT text FROM documents")
    assert {article["title"] for article in articles} == {"", "'=1+1 [bold]"}


def test_only_text_that_starts_like_a_formula_is_guarded():
    formulas, plain = ["=1", "+1", "-1", "@a", "\t=1", "\r\n -1"], ["a=1", "", None]
    guarded = inert_rows(pa.table({"text": formulas + plain, "number": [-1] * 9}))
    assert guarded.to_pydict() == {"text": [f"'{text}" for text in formulas] + plain, "number": [-1] * 9}


def test_since_opens_no_older_shard_and_no_text_leaves_nulls(store, tmp_path):
    for shard in Store(store).published().shards:
        if not shard.copies_of:  # the copy alone is from March 9
            (store / shard.files["documents"].path).unlink()
    [address] = sentopic.export(store, tmp_path / "out", tables="documents", since="2024-03-09", text=False)
    [article] = pq.read_table(address).to_pylist()
    assert [article[name] for name in ("source_id", "text", "title", "metadata")] == ["copy", None, None, None]


def test_files_are_replaced_only_when_asked_and_never_by_a_failed_export(store, tmp_path):
    (folder := tmp_path / "out").mkdir()
    (folder / "documents.csv").write_text("mine")
    with pytest.raises(SentopicError, match=r"documents\.csv exists"):
        sentopic.export(store, folder, format="csv")
    shutil.rmtree(store / "files" / "runs")
    with pytest.raises(SentopicError, match="is missing"):
        sentopic.export(store, folder, format="csv", replace=True)
    assert {file.name: file.read_text() for file in folder.iterdir()} == {"documents.csv": "mine"}
    assert sentopic.export(store, folder, format="csv", tables="documents", replace=True) == {
        f"{folder}/documents.csv": 62
    }


@pytest.mark.parametrize(
    ("folder", "options", "message"),
    [
        ("tables/topics", {}, "belongs to the store"),
        ("out", {"format": "xlsx"}, "The format is parquet or csv"),
        ("../notes", {}, "is a file"),
    ],
)
def test_mistakes(store, tmp_path, folder, options, message):
    (tmp_path / "notes").touch()
    with pytest.raises(SentopicError, match=message):
        sentopic.export(store, store / folder, **options)


@pytest.mark.usefixtures("s3_server")
def test_a_missing_bucket_is_named(store):
    with pytest.raises(SentopicError, match="s3://no-such-bucket"):
        sentopic.export(store, "s3://no-such-bucket/out", tables="topics")
