import json

import pytest

from sentopic.core.errors import UnreadableFile

from newsroom import articles, json_lines
from reading import read, texts

[FULL] = (article["text"] for article in articles(1))
BRIEF = FULL[:100] + "."


def article(record, **options):
    return read("a.jsonl", json_lines([record]), **options)[0]


@pytest.mark.parametrize(
    "record",
    [
        {"text": BRIEF, "ctext": FULL},
        {"content": BRIEF, "description": FULL},
        {"summary": FULL + BRIEF, "body": FULL},
        {"text": FULL, "body_html": f"<div class='{'wide ' * 200}'>{FULL}</div> More."},
        {"text": FULL, "comments": FULL * 5, "tokens": str(FULL.split() * 5)},
        {"title": "A headline", "bericht": FULL},
        {"Título": "Un titular", "Texto": FULL},
        {"full_text": None, "text": "[Removed]", "body": FULL},
        {"paragraphs": [FULL], "media": {"items": []}},
        {"title": "T", "content": [{"type": "image"}, {"type": "text", "text": FULL}]},
        {"title": "T", "description": FULL, "media": {"images": [{"title": "A photo"}]}},
        {"content": {"rendered": FULL}, "_embedded": {"author": [{"id": 9, "description": "Jo writes."}]}},
        {"title": FULL, "body": None, "related": {"items": []}},
    ],
    ids=lambda record: "-".join(record),
)
def test_the_full_article_is_taken(record):
    assert article(record)["text"] == FULL


@pytest.mark.parametrize(
    "record",
    [
        {"id": "a", "webTitle": "T", "webPublicationDate": "2024-03-04", "fields": {"bodyText": "Body."}},
        {"_id": {"$oid": "a"}, "headline": {"main": "T"}, "pub_date": {"$date": "2024-03-04"}, "abstract": "Body."},
        {"id": "a", "title": {"rendered": "T"}, "date": "2024-03-04", "content": {"rendered": "<p>Body.</p>"}},
        {"_id": "a", "_source": {"title": "T", "date": "2024-03-04", "text": "Body."}},
        {"author": {"id": 9, "title": "Dr"}, "article": {"id": "a", "title": "T", "body": "Body."}, "date": 20240304},
    ],
    ids=["guardian", "mongodb", "wordpress", "elasticsearch", "nested"],
)
def test_nested_fields_are_found(record):
    found = article(record)
    assert (found["source_id"], found["title"], found["text"], found["published_at"].day) == ("a", "T", "Body.", 4)
    assert "Body." not in found["metadata"]


def test_a_record_without_a_body_falls_back_on_its_summary_and_then_its_headline():
    rows = f"title,summary,body\nOne,Short.,{FULL}\nTwo,Short.,\n<b>Three</b>, ,\n,,<br>\n"
    assert texts(read("a.csv", rows)) == [FULL, "Short.", "Three", "no text"]
    assert texts(read("a.csv", "article,title\nA0,One thing\nA1,Another\n")) == ["One thing", "Another"]
    assert texts(read("a.csv", "headline\nOnly this\n")) == ["Only this"]


def test_a_named_column_must_exist_but_a_remembered_one_need_not():
    content = "text,prose\nShort.,Long.\nShort.,\n"
    assert texts(read("a.csv", content, columns={"text": "prose"}, required=("text",))) == ["Long.", "no text"]
    assert texts(read("a.csv", content, columns={"text": "typo"})) == ["Short.", "Short."]
    with pytest.raises(UnreadableFile, match="no column 'typo'"):
        read("a.csv", content, columns={"text": "typo"}, required=("text",))
    assert texts(read("a.txt", "No columns.", columns={"text": "prose"}, required=("text",))) == ["No columns."]
    assert article({"text": FULL, "a": {"b": "Named."}}, columns={"text": "a.b"})["text"] == "Named."


def test_columns_may_change_late_in_a_file():
    records = [{"id": None, "guid": "g", "text": "Early."}] * 1500 + [{"id": "007", "body": "Late."}]
    first, *_, last = read("a.jsonl", json_lines(records))
    assert [(found["source_id"], found["text"]) for found in (first, last)] == [("g", "Early."), ("007", "Late.")]


def test_the_outlet_is_the_sources_field_or_else_the_domain():
    record = {"text": "Hello.", "url": "https://www.example.org/a"}
    assert article(record)["outlet"] == "example.org"
    named = article(record | {"source": {"id": 3, "name": "Daily"}})
    assert (named["outlet"], named["source_id"], json.loads(named["metadata"])["source"]["id"]) == ("Daily", None, 3)


def test_articles_differ_by_id_and_text_or_without_an_id_by_any_field():
    records = [{"id": 1, "text": "A."}, {"id": 1, "text": "B."}, {"id": 2, "text": "A."}, {"id": 1.0, "text": "A."}]
    records += [{"text": "A.", "speaker": name} for name in ("x", "y", "x")]
    ids = [found["doc_id"] for found in read("a.jsonl", json_lines(records))]
    assert [ids.index(doc_id) for doc_id in ids] == [0, 1, 2, 0, 4, 5, 4]
