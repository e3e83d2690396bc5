"""Search, compare and assign, on a real store."""

import json
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import sentopic
from sentopic import SentopicError
from sentopic.cli import main
from sentopic.core.encoding.encoder import load_encoder
from sentopic.core.encoding.storage import as_column, packed, unpacked
from sentopic.core.tables import SENTENCES
from sentopic.infra.locations import filesystem
from sentopic.infra.store import Store, to_parquet

from newsroom import articles, articles_abroad, json_lines
from queries import rows

QUERY = "A goalkeeper stopped a penalty"


@pytest.fixture
def anywhere(first_night, location):
    filesystem(location).put(str(first_night[0] / "store"), f"{location}/store", recursive=True)
    return f"{location}/store"


@pytest.fixture(scope="module")
def slow_search(first_night):
    """Encodes every sentence again, and ranks the groups that some SQL names."""
    store = first_night[0] / "store"
    encoder = load_encoder(Store(store).published().encoder)

    def ranked(group):
        found = rows(store, f"""SELECT {group}, list(s.text) FROM sentences AS s JOIN documents USING (doc_id)
            JOIN passages AS p USING (doc_id) WHERE sentence_index BETWEEN first_sentence AND last_sentence
            AND NOT is_boilerplate AND duplicate_of IS NULL GROUP BY 1""")  # fmt: skip
        means = np.array([encoder.encode(texts).mean(axis=0) for _, texts in found])
        cosines = means @ encoder.encode([QUERY])[0] / np.linalg.norm(means, axis=1)
        return {key: cosine for (key, _), cosine in zip(found, cosines, strict=True)}

    return ranked


@pytest.mark.parametrize(
    ("unit", "group", "key"),
    [
        ("sentence", "s.text", "{text}"),
        ("passage", "doc_id || first_sentence", "{doc_id}{first_sentence}"),
        ("article", "doc_id", "{doc_id}"),
        ("topic", "s.topic_id::TEXT", "{topic_id}"),
    ],
)
def test_a_search_finds_what_encoding_everything_finds(first_night, slow_search, unit, group, key):
    expected, hits = slow_search(group), sentopic.search(first_night[0] / "store", QUERY, unit=unit).to_pylist()
    keys, similarities = [key.format(**hit) for hit in hits], [hit["similarity"] for hit in hits]
    assert len(set(keys)) == min(10, len(expected))
    assert similarities == pytest.approx([expected[key] for key in keys], abs=0.005)
    assert similarities == pytest.approx(sorted(expected.values(), reverse=True)[:10], abs=0.005)


def test_filters_hold_and_find_a_copy_where_its_original_is_left_out(anywhere):
    def found(text=QUERY, **filters):
        return set(sentopic.search(anywhere, text, unit="article", limit=100, **filters)["source_id"].to_pylist())

    assert found(since="2024-03-06") == {"copy"}
    assert found(until="2024-03-01", where={"Subject": ["finance"]}) == {"0010", "0025", "0040", "0055"}
    assert found(since="2030-01-01", where={"subject": "finance"}) == found(where={"outlet": "' OR true"}) == set()
    [(finance,)] = rows(anywhere, "SELECT DISTINCT topic_id FROM sentences WHERE text LIKE '%dividend%'")
    assert found(topics=finance) == {"mixed", *(f"{n:04d}" for n in range(1, 60, 3))}
    assert found() - found(None, like="copy") == {"0000"}
    assert sentopic.search(anywhere, like="0002")["source_id"].to_numpy().astype(int).tolist()[0] % 3 == 2


def test_a_search_follows_curation_and_is_not_misled_by_the_order_of_relabelled_rows(store):
    before, files = sentopic.search(store, QUERY), Store(store)
    head = files.published()
    sentences = files.read(head.shards[0].files[SENTENCES.name])
    turned = files.keep(
        SENTENCES.name,
        to_parquet(
            pa.concat_tables(
                [sentences[(cut := sentences["sentence_index"].to_pylist().index(0, 100)) :], sentences[:cut]]
            )
        ),
    )
    shards = [head.shards[0].with_files({SENTENCES.name: turned}), *head.shards[1:]]
    files.commit(head.model_copy(update={"number": 2, "shards": shards}))
    assert sentopic.search(store, QUERY) == before

    [football] = before["topic_id"].unique().to_pylist()
    sentopic.hide(store, football)
    assert football not in sentopic.search(store, QUERY)["topic_id"].to_pylist()
    assert football not in sentopic.compare(store, "subject").topics["topic_id"].to_pylist()
    assert sentopic.search(store, QUERY, topics=[football]) == before


@given(arrays(np.int8, st.tuples(st.integers(0, 5), st.integers(1, 4))), st.integers(0, 2))
def test_packing_changes_no_embedding(codes, start):
    table = pa.table({"embedding": as_column(codes)})
    assert unpacked(packed(table)[start:]) == unpacked(packed(table[start:])) == table[start:]


def test_a_comparison_has_the_shares_that_sql_gives(anywhere):
    comparison = sentopic.compare(
        anywhere, "day", "outlet", since="2024-03-02", where={"subject": ["football", "finance"]}, copies=False
    )
    found = [(row["group"], row["topic_id"], row["share"]) for row in comparison.topics.to_pylist() if row["share"]]
    assert sorted(found) == rows(anywhere, """
        SELECT published_at::DATE::TEXT AS day, topic_id, count(*) / sum(count(*)) OVER (PARTITION BY day)
        FROM sentences JOIN documents USING (doc_id) WHERE day BETWEEN '2024-03-02' AND '2024-03-05'
            AND NOT is_boilerplate AND (metadata ->> 'subject') != 'medicine' GROUP BY day, topic_id ORDER BY ALL
    """)  # fmt: skip
    assert set(comparison.topics["within"].to_pylist()) == {"example.org"}


@pytest.mark.slow
def test_metadata_may_be_nested_a_list_or_oddly_named(store, run, tmp_path):
    extras = [{"place": {"code": n % 2}, "tags": ["x", "yz"[n % 2]], "it's/a.b~": n % 2 == 0} for n in range(4)]
    (tmp_path / "new.jsonl").write_text(json_lines(map(dict.__or__, articles(4, start=100), extras)))
    run(tmp_path / "new.jsonl", store)
    for field, sizes in [
        ("place.code", {"0": 2, "1": 2}),
        ("tags", {"x": 4, "y": 2, "z": 2}),
        ("it's/a.b~", {"true": 2, "false": 2}),
    ]:
        assert {row["group"]: row["n_documents"] for row in sentopic.compare(store, field).topics.to_pylist()} == sizes
    hits = sentopic.search(store, QUERY, unit="article", where={"tags": "z", "it's/a.b~": False})
    assert sorted(hits["source_id"].to_pylist()) == ["0101", "0103"]


def test_assign_gives_stored_articles_their_rows_and_leaves_the_store_alone(first_night, anywhere, caplog):
    before = filesystem(anywhere).du(anywhere, total=False)
    assigned = sentopic.assign(first_night[0] / "news.jsonl", anywhere)
    columns = ["source_id", "sentence_index", "char_end", "topic_id", "is_boilerplate", "label"]
    stored = f"SELECT {', '.join(columns)} FROM sentences JOIN documents USING (doc_id) JOIN topics USING (topic_id)"
    assert {tuple(row.values()) for row in assigned.select(columns).to_pylist()} == set(rows(anywhere, stored))
    assert "record 64 of" in caplog.text
    assert filesystem(anywhere).du(anywhere, total=False) == before


@pytest.fixture
def command(store, monkeypatch, capsys, tmp_path):
    monkeypatch.setenv("SENTOPIC_STORE", str(store))
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: (main(arguments), *capsys.readouterr())


def test_the_commands(command, tmp_path):
    assert "goalkeeper" in command("search", *QUERY.split(), "--where", "subject=football")[1]
    assert len(json.loads(command("search", "--like", "0001", "--limit", "3", "--format", "json")[1])) == 3
    assert "+100.0 to +100.0" in command("compare", "--by", "subject", "--plot", "plot.svg")[1]
    assert len(json.loads(command("compare", "--by", "subject", "--topic", "1", "--format", "json")[1])) == 3
    assert command("compare", "--by", "subject", "--topic", "1")[1].count(" to ") == 6  # intervals of both measures
    assert "New topics" in (tmp_path / "plot.svg").read_text()
    assert "rate,average" in command("compare", "--by", "day", "--measure", "new-topics", "--format", "csv")[1]
    assert "nurse, clinic" in command("track", "Care", "--words", "nurse", "clinic")[1]
    assert command("track", "Care", "--remove")[1] == "No name is tracked.\n"
    assert "(hidden)" in command("topics", "hide", "1")[1]

    (tmp_path / "new.jsonl").write_text(json_lines([*articles(2, start=100), articles_abroad("fr")[0]]))
    assert len(json.loads(command("assign", "new.jsonl", "--format", "json")[1])) == 16
    command("assign", "new.jsonl", "--out", "topics.parquet")
    assert len(pq.read_table(tmp_path / "topics.parquet")) == 16
    (tmp_path / "z.json").write_text("{broken")
    assert "Cannot read" in command("assign", "new.jsonl", "z.json", "--out", "more.parquet")[2]
    assert not (tmp_path / "more.parquet").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("search", "either a text"),
        ("search x --topic 9", "no topic 9"),
        ("search x --since 03/04/2024", "not a day"),
        ("search x --limit 0", "from 1 to"),
        ("search --like nothing", "No article has"),
        ("compare --by speaker", "no field 'speaker'. They have: outlet, language, subject"),
        ("compare --by outlet", "two groups or more"),
        ("compare --by subject --groups finance tennis", "'tennis'"),
        ("compare --by subject --within subject", "nothing to compare"),
        ("compare --by subject --since 2024-05-01 --until 2024-04-01", "period is empty"),
        ("compare --by subject --plot plot.doc", "ending in"),
        ("topics merge 1", "two or more"),
        ("topics hide one", "give their ids"),
        ("assign store --out store", "needs a new file"),
    ],
)
def test_a_mistake_gets_one_clear_message(command, arguments, message):
    status, output, errors = command(*arguments.split())
    assert (status, output) == (1, "")
    assert message in errors


def test_a_comparison_across_a_change_of_meaning_warns(store, caplog):
    head = Store(store).published()
    registry = head.model.registry.with_trends_since(date(2024, 3, 3), [1])
    Store(store).commit(head.with_registry(registry).model_copy(update={"number": 2}))
    sentopic.compare(store, "day", since="2024-03-03")
    assert not caplog.text
    sentopic.compare(store, "day")
    assert "Add --since 2024-03-03" in caplog.text


def test_the_unit_is_checked_in_python_too(store):
    with pytest.raises(SentopicError, match="one of sentence"):
        sentopic.search(store, QUERY, unit="paragraph")


def test_a_search_by_lsa_finds_what_shares_no_word_with_the_query_and_needs_no_encoder(anywhere, monkeypatch, capsys):
    monkeypatch.setattr("sentopic.core.encoding.encoder.faithful_encoder", None)
    subjects = dict(rows(anywhere, "SELECT doc_id, metadata ->> 'subject' FROM documents"))
    assert (
        main(["search", "Goalkeepers", "--method", "lsa", "--limit", "60", "--store", anywhere, "--format", "json"])
        == 0
    )
    hits = json.loads(capsys.readouterr().out)
    assert {subjects[hit["doc_id"]] for hit in hits} <= {"football", None}
    assert ["goalkeeper" in hit["text"] for hit in (hits[0], hits[-1])] == [True, False]

    alike = sentopic.search(anywhere, like="0001", method="lsa", limit=5)
    assert [subjects[doc_id] for doc_id in alike["doc_id"].to_pylist()] == [articles(2)[1]["subject"]] * 5
    assert "patients" in sentopic.search(anywhere, "nurse", method="lsa", unit="topic")["top_words"][0].as_py()
    for unit in ("sentence", "topic"):
        assert len(sentopic.search(anywhere, "the volcano", method="lsa", unit=unit)) == 0
