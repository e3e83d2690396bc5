"""Each format, saved in each way, gives the same articles."""

import bz2
import gzip
import json
from datetime import UTC, datetime

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentopic.core.records.files import zstd
from sentopic.core.records.formats import json_cursor

import saved_files as saved
from newsroom import json_lines
from reading import read, texts
from saved_files import as_csv, as_workbook, as_zip, table

RECORDS = [
    {
        "id": "007",
        "date": "2024-03-04T10:00:00Z",
        "title": "Café prices & more",
        "url": "https://example.org/a",
        "text": 'Coffee costs £3, or "too much"; BP <BP> agreed.\n\nIt’s dearer – in São Paulo.',
    },
    {
        "id": "010",
        "date": "2024-03-25T00:00:00Z",
        "title": "Cup final",
        "url": "https://example.org/b",
        "text": "The striker scored twice.",
    },
]
ROWS = table(RECORDS)
CSV = as_csv(ROWS)
FRAME = pd.DataFrame(RECORDS)


def essence(articles, *names):
    names = names or ("source_id", "published_at", "title", "url", "text")
    return [[article[name] for name in names] for article in articles]


EXPECTED = [[r["id"], datetime.fromisoformat(r["date"]), r["title"], r["url"], r["text"]] for r in RECORDS]

TEXT_FILES = {
    "lines.jsonl": json_lines(RECORDS),
    "lines.json": json_lines(RECORDS),
    "pages.jsonl": json_lines([{"status": "ok", "articles": [record]} for record in RECORDS]),
    "array.json": json.dumps(RECORDS, ensure_ascii=False, indent=1),
    "array.jsonl": json.dumps(RECORDS, indent=1),
    "one-after-another.json": "\n".join(json.dumps(record, indent=1) for record in RECORDS),
    "reply.json": json.dumps({"title": "Results", "tags": [{"id": 1}], "response": {"docs": RECORDS}}),
    "any-key.json": json.dumps({"count": 2, "wire": RECORDS}),
    "by-id.json": json.dumps({record["id"]: record for record in RECORDS}),
    "pandas.json": FRAME.to_json(),
    "split.json": FRAME.to_json(orient="split"),
    "plain.csv": CSV,
    "semicolons.csv": as_csv(ROWS, delimiter=";"),
    "bars.csv": as_csv(ROWS, delimiter="|"),
    "tabs.tsv": as_csv(ROWS, delimiter="\t"),
    "spark.csv": as_csv(ROWS, doublequote=False, escapechar="\\"),
    "long-title.csv": "Export, of news, in March, by the desk, all outlets.\n" + CSV,
    "columns.json": json.dumps(FRAME.to_dict("list")),
    "hint.csv": "sep=;\n" + as_csv(ROWS, delimiter=";"),
    "titled.csv": "Headlines\nExported 4 March, by the desk\n\n" + CSV,
    "padded.csv": as_csv([["News export", "", "", "", ""], ["Source:", "wire", "", "", ""], [""] * 5, *ROWS, [""] * 5]),
    "header.CSV": as_csv([[f" {name.upper()} " for name in ROWS[0]], *ROWS[1:]]),
    "indexed.csv": FRAME.to_csv(),
    "concatenated.csv": as_csv(ROWS[:2]) + as_csv(ROWS[::2]),
    "feed.rss": saved.as_rss(RECORDS),
    "feed.xml": saved.as_atom(RECORDS),
}
FILES = {name: text.encode() for name, text in TEXT_FILES.items()} | {
    "table.parquet": saved.as_parquet(RECORDS),
    "sheet.xlsx": as_workbook(ROWS),
    "titled.xlsx": as_workbook([["Notes on this export"]], [["Press cuttings"], [], *ROWS[:2], []], ROWS[::2]),
}
PACKINGS = {"": bytes, ".gz": gzip.compress, ".bz2": bz2.compress, ".zst": zstd.compress}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_articles_however_it_is_packed(name):
    for suffix, pack in PACKINGS.items():
        assert essence(read(name + suffix, pack(FILES[name]))) == EXPECTED
    assert essence(read("all.zip", as_zip({f"in/{name}": FILES[name], "__MACOSX/._a.csv": b"\0"}))) == EXPECTED


@pytest.mark.parametrize("name", TEXT_FILES)
def test_neither_encoding_nor_line_ends_matter(name):
    expected = essence(read(name, FILES[name]), "doc_id", "text", "title", "metadata")
    for encoding in ("utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be"):
        for line_end in ("\n", "\r\n", "\r"):
            content = TEXT_FILES[name].replace("\r\n", "\n").replace("\n", line_end).encode(encoding)
            assert essence(read(name, content), "doc_id", "text", "title", "metadata") == expected


def test_ids_are_those_that_stores_hold():
    [article] = read("a.csv", 'id,date,headline,body,desk\n007,2017/2/7,Café,"One, ""two"".",City\n')
    assert (article["doc_id"], article["record_hash"]) == ("a4dc24ecc4cb08f5bf02e933", "36a735ae2dd5264de81c4ed9")
    assert article["sketch"][:2].tolist() == [326026268, 1398661868]
    assert json.loads(article["metadata"]) == {"desk": "City"}


@pytest.mark.parametrize(("name", "save"), [("a.warc", saved.as_warc), ("a.warc.wet", saved.as_wet)])
def test_a_crawl_gives_its_pages_without_their_menus(name, save):
    content = b"".join(gzip.compress(save([record])) for record in RECORDS)
    assert essence(read(f"{name}.gz", content)) == [[None, *rest] for _, *rest in EXPECTED]


def test_a_crawl_accounts_for_what_is_no_page():
    record, page = RECORDS[1], saved.as_page(RECORDS[1]).encode()
    responses = [
        saved.warc_response(record, page, status="404 Not Found"),
        saved.warc_response(record, b"GIF89a", headers="Content-Type: image/gif"),
        saved.warc_response(record, gzip.compress(page), headers="Content-Type: text/html\r\nContent-Encoding: gzip"),
    ]
    for header in ("Content-Encoding: gzip", "Transfer-Encoding: chunked", "Content-Encoding: UTF-8"):  # all untrue
        responses.append(saved.warc_response(record, page, headers=f"Content-Type: text/html\r\n{header}"))
    assert texts(read("a.warc", b"".join(responses))) == [
        "the server answered 404",
        "it is image/gif, and not a page",
        *[record["text"]] * 4,
    ]


@pytest.mark.parametrize(("name", "save"), [("007.html", saved.as_page), ("007.md", saved.as_markdown)])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_a_page_is_one_article(name, save, encoding):
    assert essence(read(name, save(RECORDS[0]).replace("\n", "\r\n").encode(encoding))) == EXPECTED[:1]


def test_plain_text_is_taken_as_it_is_and_markdown_without_its_marks():
    text = "A *bold* [move](https://example.org).\n\n- One\n- Two"
    assert texts(read("a.txt", text)) == [text.replace("\n- Two", "\n\n- Two")]
    assert texts(read("a.md", text)) == ["A bold move.\n\nOne\n\nTwo"]


def test_excel_cells_are_read_as_they_are_shown():
    rows = [["id", "date", "text"], [7, datetime(2024, 3, 4, 10), "One._x000D_\n\nTwo."], [8.0, 45_000.5, "#N/A"]]
    first, second = read("a.xlsx", as_workbook(rows, formats={"A2": "000"}))
    assert essence([first], "source_id", "published_at", "text") == [["007", EXPECTED[0][1], "One.\n\nTwo."]]
    assert (second.number, second.reason) == (3, "no text")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Центральный банк повысил ключевую ставку на фоне роста цен.", "cp1251"),
        ("日本銀行は金利を引き上げ、株価は大きく下落した。", "cp932"),
        ("中国人民银行今天宣布上调利率，股市随后下跌。", "gb18030"),
    ],
)
def test_regional_encodings_are_recognised(text, encoding):
    assert texts(read("a.csv", f"id,text\n1,{text}\n".encode(encoding))) == [text]


def test_a_declared_encoding_is_believed_unless_the_bytes_are_utf_8():
    record = RECORDS[1] | {"text": "Rząd przyjął ustawę."}
    page = saved.as_page(record).replace("<head>", "<head><meta charset='iso-8859-2'>")
    served = saved.warc_response(
        record, saved.as_page(record).encode("iso-8859-2"), headers="Content-Type: text/html; charset=iso-8859-2"
    )
    for name, content in [("a.html", page.encode("iso-8859-2")), ("a.html", page), ("a.warc", served)]:
        assert texts(read(name, content)) == [record["text"]]


def test_a_page_gives_all_of_its_body_and_no_comment():
    body = "<div itemprop='articleBody'><p>{}</p></div>".format
    assert texts(read("a.html", body("First part.") + "<div>Advert</div>" + body("Second."))) == [
        "First part.\n\nSecond."
    ]
    comment = f"<section id='comments'><article><p>{'I disagree. ' * 20}</p></article></section>"
    assert texts(read("a.html", f"<article><p>The story.</p></article>{comment}")) == ["The story."]


def test_a_byte_that_windows_1252_lacks_garbles_nothing():
    text = "L'été dernier, l'économie française a déjà reculé à Genève, où les élèves étaient à l'école. " * 2
    assert texts(read("a.csv", f'id,text\n1,"{text}\x81"\n'.encode("latin-1"))) == [text.strip()]


def test_the_first_accent_may_come_late_in_a_file():
    content = "id,text\n" + f"1,{'Plain words. ' * 100}\n" * 300 + "2,Café.\n"
    assert texts(read("a.csv", content.encode("cp1252")))[-1] == "Café."


def test_a_table_without_a_header_loses_no_row():
    story = "The council met on Monday to discuss its budget for the coming year, and then adjourned."
    assert texts(read("a.csv", as_csv([["story", story], ["story", story]]))) == [story, story]
    assert texts(read("a.csv", "text\nPrices rose, then fell.\n")) == ["Prices rose, then fell."]


def test_folder_names_become_fields():
    [article] = read("date=2024-05-01/outlet=Le%20Monde/desk=city/a.jsonl", '{"text": "A.", "desk": "own"}')
    assert essence([article], "published_at", "outlet", "metadata") == [
        [datetime(2024, 5, 1, tzinfo=UTC), "Le Monde", '{"desk": "own"}']
    ]
    own, empty = read("date=2024-05-01/a.csv", "created_at,text\n2020-01-01,A.\n,B.\n")
    assert (own["published_at"].year, empty["published_at"].year) == (2020, 2024)
    assert read("year=2024/month=05/day=02/a.txt", "A.")[0]["published_at"] == datetime(2024, 5, 2, tzinfo=UTC)


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.json", "a.warc"])
def test_an_empty_file_has_no_records(name):
    assert read(name, b"") == read(f"{name}.gz", gzip.compress(b"")) == []


def test_an_empty_reply_has_no_records():
    assert read("a.json", '{"status": "ok", "articles": []}') == read("a.json", "[]") == []


notes = st.recursive(
    st.none() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text('a"\\[]{},: é'),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("k"), inner),
    max_leaves=6,
)


@given(st.lists(notes, min_size=1, max_size=4), st.integers(1, 9), st.sampled_from([None, 1]))
def test_json_of_any_size_streams_to_what_the_standard_library_reads_whole(values, block, indent):
    records = [{"text": "Words.", "n": value} for value in values]
    content = json.dumps({"padding": "x" * 4000, "response": {"docs": records}}, indent=indent)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_cursor, "_BLOCK", block)
        patch.setattr(json_cursor, "MAX_RECORD_CHARACTERS", 1500)
        assert [json.loads(article["metadata"])["n"] for article in read("a.json", content)] == values


@given(
    st.lists(st.text('ab ,;|\t"\n', max_size=12), min_size=1, max_size=5),
    st.sampled_from(",;|\t"),
)
def test_csv_gives_back_the_cells_that_the_standard_library_wrote(cells, separator):
    rows = [["id", "note", "text"], *([number, f"x{cell}", "Words."] for number, cell in enumerate(cells))]
    articles = read("a.csv", as_csv(rows, delimiter=separator))
    assert [json.loads(article["metadata"])["note"] for article in articles] == [f"x{cell}" for cell in cells]
