"""A bad record costs only itself, a bad file names the cause, and nothing can exhaust a worker."""

import bz2
import gzip
import io
import json
import random
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentopic.core.errors import StorageFailure, UnreadableFile
from sentopic.core.records.archive import Outcome, read_source
from sentopic.core.records.articles import ReadOptions
from sentopic.core.records.files import stored_file, zstd
from sentopic.core.records.record import BadRecord
from sentopic.core.shards import ARTICLES

import saved_files as saved
from newsroom import articles, json_lines
from reading import read, texts
from saved_files import as_csv, as_parquet, as_zip, table

RECORDS = [record | {"title": "News"} for record in articles(5)]
LINES = json_lines(RECORDS).encode()
SOUND = {
    "a.jsonl.gz": gzip.compress(LINES),
    "a.jsonl.bz2": bz2.compress(LINES),
    "a.jsonl.zst": zstd.compress(LINES),
    "a.zip": as_zip({"a.jsonl": LINES}),
    "a.json": json.dumps({"articles": RECORDS}).encode(),
    "a.csv": as_csv(table(RECORDS), quoting=1).encode(),
    "a.parquet": as_parquet(RECORDS),
    "a.xlsx": saved.as_workbook(table(RECORDS)),
    "a.rss": saved.as_rss(RECORDS).encode(),
    "a.warc": saved.as_warc(RECORDS),
}

BAD_RECORDS = {
    b"{oops}": "not valid JSON",
    b'{"text": "A \\q, [b}."}': "not valid JSON",
    b"5": "not a JSON object",
    b'{"text": 5}': "its text is neither a string nor a list of strings",
    b'{"text": null}': "no text",
    b'{"text": "<p> </p>"}': "no text",
    b'{"text": "\xe9"}': "it has bytes that are not in the file's encoding",
    b'{"text": "%b"}' % (b"a" * 1_000_001): "its text is over 1,000,000 characters",
    b'{"text": "%b"}' % (b"a" * 35_000_000): "it is over 16,000,000 characters",
    b'{"text": "A.", "x": %b}' % (b"[" * 200 + b"]" * 200): "it is nested over 100 levels deep",
    b'{"text": "A.", "x": %b}' % (b"[" * 5000 + b"]" * 5000): "it is nested over 100 levels deep",
}


@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
def test_a_bad_json_record_costs_only_itself(name):
    records = ['{"text": "Déjà vu."}'.encode(), *BAD_RECORDS, b'{"text": "Half \\ud83d emoji.", "n": NaN}']
    results = read(name, b"\n".join(records) if name == "a.jsonl" else b"[%b]" % b",".join(records))
    assert texts(results) == ["Déjà vu.", *BAD_RECORDS.values(), "Half ? emoji."]
    assert [result.number for result in results[1:-1]] == list(range(2, len(records)))


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("Prices rose, then fell.", "it has 3 fields, and the header has 2"),
        ('"Never closed.', "its quotation marks do not pair up"),
        ("a" * 17_000_000, "it is over 16,000,000 characters"),
    ],
    ids=["ragged", "open", "endless"],
)
@pytest.mark.parametrize("last", ["Kept.", '"Kept."'])
def test_a_bad_csv_row_costs_only_itself(line, reason, last):
    results = read("a.csv", f'id,text\n1,"First,\n\nwhole."\n2,{line}\n3,Also.\n4,{last}\n')
    assert texts(results) == ["First,\n\nwhole.", reason, "Also.", "Kept."]
    assert (results[1].number, results[3]["record"]) == (5, 7)


def test_unquoted_tsv_may_hold_any_quotation_marks():
    lines = ['"We will win," he said.', '"It goes on.', "The end.", '"We won.', 'He said: we lost"']
    assert texts(read("a.tsv", "id\ttext\n" + "".join(f"1\t{line}\n" for line in lines))) == lines


@pytest.mark.parametrize("name", SOUND)
def test_a_file_that_is_cut_short_is_refused(name):
    assert len(read(name, SOUND[name])) == 5
    with pytest.raises(UnreadableFile, match="cut short"):
        read(name, SOUND[name][:-150])


@pytest.mark.parametrize("name", [*SOUND, "a.jsonl", "a.txt", "a.html"])
def test_noise_is_refused_whatever_its_name(name):
    with pytest.raises(UnreadableFile):
        read(name, random.Random(0).randbytes(5000))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"id,price\n1,5\n", "no text column. Its columns are 'id', 'price'.*--text-column"),
        ("a.json", b'{"status": "error", "message": "%b"}' % (b"The key is wrong. " * 9), "no text column"),
        ("a.jsonl", b"<html>Not found</html>", "none of its records.*not valid JSON"),
        ("a.csv", b"date,text\n03/04/2024,Hello.\n", "03/04/2024.*--date-order"),
        ("a.xml", b"<urlset></urlset>", "neither an RSS nor an Atom feed"),
        ("a.zip", as_zip({"a.pdf": "%PDF"}), "no file in it ends in .csv"),
    ],
    ids=["no-text", "api-error", "error-page", "day-or-month", "sitemap", "other-formats"],
)
def test_an_unreadable_file_names_the_cause(name, content, message):
    with pytest.raises(UnreadableFile, match=message):
        read(name, content)


def test_a_bad_member_costs_no_other():
    content = as_zip({"a.parquet": b"PAR1", "b.txt": "Kept.", "README.md": "About this archive."})
    found = list(read_source(stored_file("/x.zip", len(content), lambda: io.BytesIO(content)), ReadOptions()))
    outcomes = {address: bool(outcome.problem) for address, outcome in found if isinstance(outcome, Outcome)}
    assert outcomes == {"/x.zip/a.parquet": True, "/x.zip/b.txt": False, "/x.zip": False}


@pytest.mark.parametrize("name", SOUND)
def test_a_failure_of_the_storage_never_passes_for_damage(name):
    class Failing(io.BytesIO):
        def readinto(self, _):
            raise OSError("the connection was reset")

    with pytest.raises(StorageFailure, match="reset"):
        list(read_source(stored_file(name, 9999, lambda: Failing(SOUND[name])), ReadOptions()))


@given(st.sampled_from(list(SOUND)), st.integers(0, 10**6), st.binary(min_size=1, max_size=8))
def test_damage_anywhere_ends_in_records_or_a_refusal(name, place, damage):
    content = bytearray(SOUND[name])
    content[place % len(content) : place % len(content) + len(damage)] = damage
    *_, (_, last) = read_source(stored_file(name, len(content), lambda: io.BytesIO(content)), ReadOptions())
    assert isinstance(last, Outcome)


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=5,
)
fields = dict.fromkeys(["id", "date", "updated", "url", "title", "source", "other"], json_values)


@given(st.lists(st.fixed_dictionaries({"text": st.text() | json_values}, optional=fields), max_size=5))
def test_every_record_becomes_a_storable_article_or_a_reject(records):
    results = read("a.jsonl", json_lines([{"text": "A."}, *records]), date_order="dmy", language="en")
    stored = ARTICLES.from_rows([result | {"file_time": 0} for result in results if isinstance(result, dict)])
    rejected = [result.number for result in results if isinstance(result, BadRecord)]
    assert sorted(stored["record"].to_pylist() + rejected) == list(range(1, len(records) + 2))


@pytest.mark.slow
def test_files_past_the_limits_are_refused_under_caps_on_memory_and_time(tmp_path):
    blank = gzip.compress(b"\n" * 10_000_000)
    nested = as_zip({"a.txt": "Deep."})
    for _ in range(4):
        nested = as_zip({"a.zip": nested})
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    files = {
        "blank.jsonl.gz": (blank * 1000, "unpacks to over 100 times"),
        "blank.csv.zst": (zstd.compress(b"\n" * 10_000_000) * 1000, "unpacks to over 100 times"),
        "line.json.gz": (gzip.compress(b'["') + gzip.compress(b"a" * 10_000_000) * 1000, "unpacks to over 100 times"),
        "large.zip": (as_zip({"a.csv": b" " * 100_000_000}), "unpacks to over 100 times"),
        "many.zip": (as_zip({f"{n}.csv.gz": blank for n in range(100)}), "unpacks to over 100 times"),
        "large.xlsx": (as_zip({"xl/sharedStrings.xml": b" " * 100_000_000}), "unpacks to over 100 times"),
        "repeats.parquet": (as_parquet([{"text": "A.", "x": "a" * 500_000}] * 300), "unpacks to over 100 times"),
        "nested.zip": (nested, "inside 3 other zip archives"),
        "nested.json": (b'[{"text": "A."}, %b]' % (b"[" * 500_000 + b"]" * 500_000), "nested over 100"),
        "nested.html": (b"<div>" * 100_000 + b"Deep.", "nested over 400"),
        "tags.jsonl": (json_lines([{"text": "<div><a b" * 110_000 + "<!--" * 2000}, {}]).encode(), "no text"),
        "long.txt": (b"word " * 4_000_000, "over 1,000,000 characters"),
        "laughs.xml": (f'<!DOCTYPE x [<!ENTITY e0 "ha">\n{laughs}]><x>&e10;</x>'.encode(), "neither an RSS"),
    }
    for name, (content, _) in files.items():
        (tmp_path / name).write_bytes(content)
    program = """
import resource, sys
from sentopic.cli import main
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
main(["inspect", sys.argv[1], "--all", "--format", "json"])
"""
    result = subprocess.run([sys.executable, "-c", program, tmp_path], capture_output=True, text=True, check=True)
    for name, (_, message) in files.items():
        reports = [file for file in json.loads(result.stdout)["files"] if f"/{name}" in file["source_file"]]
        assert message in str([(file["problem"], file["rejects"]) for file in reports]), name
