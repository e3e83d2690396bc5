"""Whole runs on archives as people have them: mixed formats, corrections, reprints, languages and bad files."""

import gzip
import json

import pytest

from sentopic import SentopicError
from sentopic.core.encoding.identity import MULTILINGUAL_ENCODER
from sentopic.flows.stages import Stages
from sentopic.infra.locations import create, filesystem

import saved_files as saved
from newsroom import articles, articles_abroad, json_lines
from queries import assert_consistent, rows

pytestmark = pytest.mark.slow


def write(path, records):
    path.write_text(json_lines(records))
    return path


def test_a_folder_of_every_format_with_a_bad_file_among_them(run, location):
    records = [record | {"title": f"Story {record['id']}"} for record in articles(24)]
    one, two, three, four, five, six, seven, (page, note, plain) = (records[n : n + 3] for n in range(0, 24, 3))
    files = {
        "a.csv": saved.as_csv([["Export"], *saved.table(one)], delimiter=";").encode("utf-16"),
        "desk=city/b.json": json.dumps({"articles": two}).encode(),
        "c.xlsx": saved.as_workbook(saved.table(three)),
        "d.rss": saved.as_rss(four).encode(),
        "e.warc.gz": gzip.compress(saved.as_warc(five)),
        "f.zip": saved.as_zip({"f.parquet": saved.as_parquet(six), "bad.csv": "date,text\n03/04/2024,The bank cut."}),
        "g.wet": saved.as_wet(seven),
        "h.html": saved.as_page(page).encode(),
        "i.md": saved.as_markdown(note).encode(),
        "j.txt": plain["text"].encode(),
        **dict.fromkeys(["_SUCCESS", ".hidden.txt", "~$c.xlsx", "README.md", "_temporary/k.txt"], b"Not news."),
    }
    for name, content in files.items():
        create(f"{location}/{name}", content)
    store = f"{location}/store"
    with pytest.raises(SentopicError, match=r"f.zip/bad.csv: its dates.*--date-order"):
        run(location, store, topics=3)
    assert sorted(rows(store, "SELECT text FROM documents")) == sorted((record["text"],) for record in records)
    assert rows(store, "SELECT count(*) FROM documents WHERE metadata ->> 'desk' = 'city'") == [(3,)]
    assert rows(store, "SELECT source_file, record FROM rejects") == [(f"{location}/f.zip/bad.csv", None)]
    assert not run(location, store).published

    filesystem(location).rm_file(f"{location}/a.csv")
    summary = run(location, store, date_order="dmy")
    assert (summary.n_documents_added, summary.n_repeats, summary.text_columns) == (1, 3, {"text": 2})
    assert rows(store, "SELECT count(*) FROM documents") == [(25,)]


def test_a_file_that_cannot_be_fetched_is_no_reject_and_is_tried_again(run, store, tmp_path, monkeypatch):
    good, away = (write(tmp_path / f"{start}.jsonl", articles(2, start=start)) for start in (100, 200))
    read = Stages.read

    def read_while_away(*arguments):
        away.rename(tmp_path / "elsewhere")
        receipt = read(*arguments)
        (tmp_path / "elsewhere").rename(away)
        return receipt

    with monkeypatch.context() as patch:
        patch.setattr(Stages, "read", read_while_away)
        for consequence in ("other files were published", "Nothing was published"):
            with pytest.raises(SentopicError, match=rf"(?s)200.jsonl: its storage failed.*{consequence}"):
                run([good, away], store)
    assert rows(store, "SELECT n_documents_added, n_rejects FROM runs ORDER BY finished_at")[1:] == [(2, 0)]
    assert run([good, away], store).n_documents_added == 2


def test_a_correction_replaces_its_article_and_touches_no_other(run, store, tmp_path):
    others = "SELECT sentences.* FROM sentences JOIN documents USING (doc_id) WHERE source_id != '0000' ORDER BY 1, 2"
    ids = "SELECT source_id, doc_id, duplicate_of FROM documents ORDER BY 1"
    before, ids_before = rows(store, others), rows(store, ids)
    [record] = articles(1)  # which has an exact copy in the store
    corrected = record | {"text": record["text"] + " The referee denied it."}

    summary = run(write(tmp_path / "a.jsonl", [corrected]), store)
    assert (summary.n_corrections, summary.n_documents_added) == (1, 0)
    assert summary.n_sentences_encoded <= 18
    assert rows(store, "SELECT text FROM documents WHERE source_id = '0000'") == [(corrected["text"],)]
    assert [row[:6] for row in rows(store, others)] == [row[:6] for row in before]
    assert rows(store, ids) == ids_before
    assert_consistent(store)

    assert run(tmp_path / "a.jsonl", store, refit=True).n_sentences_encoded == 0
    assert [row[:6] for row in rows(store, others)] == [row[:6] for row in before]
    assert_consistent(store)


def test_a_wire_story_under_200_ids_has_the_same_topics_and_counts_once(run, tmp_path):
    records = articles(30)
    wire = articles(1, start=30)[0] | {"url": None}
    reprints = [wire | {"id": f"copy-{n}"} for n in range(200)]
    reprints += [wire | {"id": f"near-{n}", "text": f"{wire['text']} Zebra keeper {n} wrote this."} for n in range(50)]
    run(write(tmp_path / "once.jsonl", [*records, wire]), tmp_path / "once", topics=3)
    summary = run(write(tmp_path / "often.jsonl", [*records, wire, *reprints]), tmp_path / "often", topics=3)
    assert (summary.n_documents_added, summary.n_copies) == (281, 250)
    assert rows(tmp_path / "often", "FROM topic_words") == rows(tmp_path / "once", "FROM topic_words")
    assert rows(
        tmp_path / "often",
        """SELECT count(DISTINCT duplicate_of), count(DISTINCT (sentence_index, topic_id, probability))
        FROM sentences JOIN documents USING (doc_id) WHERE source_id LIKE 'copy%'""",
    ) == [(1, 8)]
    assert_consistent(tmp_path / "often")


@pytest.mark.usefixtures("tasks_run_here")
def test_a_copy_outlasts_the_correction_of_its_originals_date(night, store):
    record = articles(1, start=100)[0]
    night(store, [record, record | {"id": "wire", "url": None, "date": "2024-03-08"}])
    summary = night(store, [record | {"date": "2024-03-02", "updated": "2024-04-01"}])
    assert (summary.n_corrections, summary.n_documents_removed) == (1, 0)
    assert_consistent(store)


def test_an_english_store_sets_other_languages_aside_with_the_remedy(run, store, tmp_path):
    summary = run(write(tmp_path / "a.jsonl", [*articles(1, start=100), articles_abroad("de")[0]]), store)
    assert (summary.n_documents_added, summary.n_rejects, summary.languages) == (1, 1, {"en": 1, "de": 1})
    [(reason,)] = rows(store, "SELECT reason FROM rejects WHERE source_file LIKE '%a.jsonl' AND record = 2")
    assert "de," in reason
    assert "sentopic reencode --encoder" in reason


def test_a_first_run_in_other_languages_takes_a_multilingual_encoder_and_the_store_keeps_it(run, tmp_path):
    store = tmp_path / "store"
    first = write(tmp_path / "a.jsonl", articles_abroad("fr") + articles_abroad("zh"))
    assert run(first, store, topics=2).encoder == MULTILINGUAL_ENCODER
    later = write(tmp_path / "b.jsonl", articles(6, subjects=("football", "finance")) + articles_abroad("ru"))
    assert run(later, store).encoder == MULTILINGUAL_ENCODER
    assert rows(store, "SELECT DISTINCT language FROM documents ORDER BY 1") == [("en",), ("fr",), ("ru",), ("zh",)]
    assert len(rows(store, "SELECT DISTINCT metadata, topic_id FROM sentences JOIN documents USING (doc_id)")) == 2


def test_a_long_table_without_a_stop_and_a_sentence_without_a_known_word_get_topics(run, store, tmp_path):
    results = " ".join(f"Team{number} {number % 7}" for number in range(2500))
    run(write(tmp_path / "a.jsonl", [{"id": "table", "text": results}, {"id": "odd", "text": "Xqzzy!"}]), store)
    query = "SELECT string_agg(sentences.text, ' ' ORDER BY sentence_index), max(length(sentences.text)) <= 600 "
    query += "FROM sentences JOIN documents USING (doc_id) WHERE source_id IN ('table', 'odd') GROUP BY source_id"
    assert sorted(rows(store, query)) == [(results, True), ("Xqzzy!", True)]
