import gzip
import io
import json
from datetime import UTC, date, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentopic.core.errors import UnreadableFile
from sentopic.core.records.articles import ArticleFile, ReadOptions
from sentopic.core.records.dates import parse_date
from sentopic.core.records.formats import BadRecord
from sentopic.core.shards import ARTICLES

from newsroom import json_lines

RECORD = {"id": "007", "date": "2017/2/7", "headline": "Café", "body": 'One, "two".\nThree.', "desk": "City"}
CSV = 'id,date,headline,body,desk\n007,2017/2/7,Café,"One, ""two"".\nThree.",City\n'


def read(name, content, **options):
    data = content.encode() if isinstance(content, str) else content
    return list(ArticleFile(name, lambda: io.BytesIO(data), ReadOptions(**options)))


def parquet(records):
    sink = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(records), sink)
    return sink.getvalue()


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", json_lines([RECORD]).encode()),
        ("a.jsonl", b"\xef\xbb\xbf\r\n" + json.dumps(RECORD).encode() + b"\r\n"),
        ("a.csv", CSV.encode()),
        ("A.CSV", ("\n" + CSV + ",,,,\n").encode("utf-8-sig")),
        ("a.csv", ' ID ;Date;Headline;Body;desk\r\n007;2017/2/7;Café;"One, ""two"".\nThree.";City\r\n'.encode()),
        ("a.csv", ("sep=,\n" + CSV.replace("desk", " desk,").replace("City", " City,")).encode()),
        ("a.parquet", parquet([RECORD])),
    ],
    ids=["jsonl", "jsonl-windows", "csv", "csv-padded", "csv-semicolons", "csv-excel", "parquet"],
)
def test_every_format_gives_the_same_article(name, content, zipped):
    [article] = read(f"{name}.gz", gzip.compress(content)) if zipped else read(name, content)
    assert (article["source_id"], article["title"], article["text"]) == ("007", "Café", RECORD["body"])
    assert article["published_at"] == datetime(2017, 2, 7, tzinfo=UTC)
    assert json.loads(article["metadata"]) == {"desk": "City"}
    # Stores hold these ids: if this one changes, every stored article would be added again.
    assert article["doc_id"] == "8889cc9232a07dddd641cd3d"


def test_a_bad_record_costs_only_itself():
    lines = [b'{"text": "Kept."}', b"{oops", b"[1]", b'{"text": 5}', b'{"text": null}', b'{"text": "\xe9"}']
    lines += [json.dumps({"text": "a" * 1_000_001}).encode(), b'{"text": "Half \\ud83d emoji.", "n": NaN}']
    first, *bad, last = read("a.jsonl", b"\n".join(lines))
    assert (first["text"], last["text"], last["metadata"]) == ("Kept.", "Half ? emoji.", '{"n": null}')
    assert [(record.number, record.reason) for record in bad] == [
        (2, "not valid JSON"),
        (3, "not a JSON object"),
        (4, "its text is neither a string nor a list of strings"),
        (5, "no text"),
        (6, "not UTF-8 text"),
        (7, "its text is over 1,000,000 characters"),
    ]


def test_a_ragged_csv_row_is_rejected_rather_than_misread():
    bad, good = read("a.csv", "id,text\n1,Prices rose, then fell.\n2,Fine.\n")
    assert (bad.number, bad.reason) == (2, "it has 3 fields, and the header has 2")
    assert good["text"] == "Fine."


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"id,prose\n1,Hello.\n", "no text column. Its columns are 'id', 'prose'.*--text-column"),
        ("a.csv", CSV.encode("cp1252"), "not UTF-8"),
        ("a.csv", b'id,text\n1,"Open.\n2,Swallowed.\n', "quotation marks from line 2"),
        ("a.jsonl.gz", gzip.compress(json_lines([RECORD]).encode())[:-12], "cut short"),
        ("a.jsonl.gz", b"plain", "damaged"),
        ("a.parquet", parquet([RECORD])[:-20], "damaged"),
        ("a.parquet", b"PAR1" + b"\xff" * 60 + parquet([RECORD])[64:], "damaged"),
        ("a.csv", b"date,text\n03/04/2024,Hello.\n", "03/04/2024.*--date-order"),
    ],
    ids=["no-text", "cp1252", "open-quote", "short-gzip", "not-gzip", "short-parquet", "bad-page", "day-or-month"],
)
def test_an_unreadable_file_names_the_cause(name, content, message):
    with pytest.raises(UnreadableFile, match=message):
        read(name, content)


def test_a_named_column_must_exist_but_a_remembered_one_need_not():
    content = "text,prose\nShort.,Long.\n"
    assert read("a.csv", content, columns={"text": "prose"}, required=("text",))[0]["text"] == "Long."
    assert read("a.csv", content, columns={"text": "typo"})[0]["text"] == "Short."
    with pytest.raises(UnreadableFile, match="no column 'typo'"):
        read("a.csv", content, columns={"text": "typo"}, required=("text",))


def test_an_empty_column_gives_way_to_a_filled_one():
    record = {"full_text": None, "text": "", "body": "Here.", "id": None, "guid": "g", "title": None}
    [article] = read("a.jsonl", json_lines([record]))
    assert (article["text"], article["source_id"], article["title"]) == ("Here.", "g", None)


def test_unquoted_tsv_may_open_with_a_quotation():
    [article] = read("a.tsv", 'id\ttext\n1\t"We will win," he said.\n')
    assert article["text"] == '"We will win," he said.'


@pytest.mark.parametrize("depth", [600, 5000])
def test_a_record_nested_too_deeply_costs_only_itself(depth):
    bad, good = read("a.jsonl", '{"text": "A.", "x": ' + "[" * depth + "]" * depth + '}\n{"text": "B."}')
    assert (bad.number, good["text"]) == (1, "B.")


def test_the_outlet_is_the_sources_field_or_else_the_domain():
    url = {"text": "Hello.", "url": "https://www.example.org/a"}
    articles = read("a.jsonl", json_lines([url, url | {"source": {"id": 3, "name": "Daily"}}]))
    assert [article["outlet"] for article in articles] == ["example.org", "Daily"]


def test_articles_differ_by_id_and_text_or_without_an_id_by_any_field():
    records = [{"id": 1, "text": "A."}, {"id": 1, "text": "B."}, {"id": 2, "text": "A."}, {"id": 1.0, "text": "A."}]
    records += [{"text": "A.", "speaker": name} for name in ("x", "y", "x")]
    ids = [article["doc_id"] for article in read("a.jsonl", json_lines(records))]
    assert [ids.index(doc_id) for doc_id in ids] == [0, 1, 2, 0, 4, 5, 4]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("2024-01-31T23:30-05:00", (2024, 2, 1, 4, 30)),
        ("2024-01-31 23:30", (2024, 1, 31, 23, 30)),
        (" 2016/12/3 7:11", (2016, 12, 3, 7, 11)),
        ("Wed, 31 Jan 2024 23:30:00 EST", (2024, 2, 1, 4, 30)),
        ("Tue Mar 05 2024 01:00:00 GMT+0900 (Japan Standard Time)", (2024, 3, 4, 16)),
        ("202403041030", (2024, 3, 4, 10, 30)),
        ("24-03-04", None),
        ("3 March 2024", (2024, 3, 3)),
        ("13/04/2024", (2024, 4, 13)),
        (1706743800, (2024, 1, 31, 23, 30)),
        ("1706743800000", (2024, 1, 31, 23, 30)),
        (date(2024, 1, 31), (2024, 1, 31)),
        *((unusable, None) for unusable in ("2024", "March 2024", "soon", "", None, True, "1 May 2024 9:00 XYZ")),
    ],
)
def test_dates_are_read_in_utc_or_not_at_all(value, expected):
    assert parse_date(value, order=pytest.fail) == (expected and datetime(*expected, tzinfo=UTC))


@pytest.mark.parametrize(
    ("later", "options", "month"),
    [
        ("25/04/2024", {}, 4),
        ("04/25/2024", {}, 3),
        ("", {"date_order": "dmy"}, 4),
        ("04/25/2024", {"date_order": "dmy"}, 3),
    ],
)
def test_the_rest_of_the_file_settles_day_and_month(later, options, month):
    articles = read("a.csv", f"date,text\n03/04/2024,One.\n{later},Two.\n", **options)
    assert articles[0]["published_at"].month == month


def test_an_unusable_date_stays_in_the_metadata():
    [article] = read("a.csv", "date,text\nlast week,One.\n")
    assert (article["published_at"], article["metadata"]) == (None, '{"date": "last week"}')


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=5,
)
fields = dict.fromkeys(["id", "date", "url", "title", "source", "other"], json_values)


@given(st.lists(st.fixed_dictionaries({"text": st.text() | json_values}, optional=fields), max_size=5))
def test_every_record_becomes_a_storable_article_or_a_reject(records):
    results = read("a.jsonl", json_lines(records), date_order="dmy")
    articles = ARTICLES.from_rows([result for result in results if isinstance(result, dict)])
    rejected = [result.number for result in results if isinstance(result, BadRecord)]
    assert sorted(articles["record"].to_pylist() + rejected) == list(range(1, len(records) + 1))
