"""What a user changes shows in every table, and lasts."""

import pytest

import sentopic
from sentopic import Results, SentopicError
from sentopic.core.tables import PUBLISHED
from sentopic.infra import curation
from sentopic.infra.locations import create, filesystem

from newsroom import articles, json_lines
from queries import assert_consistent, rows, snapshot

pytestmark = pytest.mark.usefixtures("tasks_run_here")
STRIKERS = "SELECT doc_id, sentence_index, topic_id FROM sentences WHERE text LIKE '%striker%' ORDER BY ALL"
MENTIONS = "SELECT doc_id, sentence_index, topic_id FROM mentions WHERE name = 'Striker' ORDER BY ALL"


def tables_with(store, topic_id):
    named = (table.name for table in PUBLISHED if "topic_id" in table.schema.names)
    return {name for name in named if rows(store, f"FROM {name} WHERE topic_id = {topic_id}")}


@pytest.mark.slow
def test_curation_shows_in_every_table_and_lasts_until_a_rollback(first_night, run, location):
    store = f"{location}/store"
    filesystem(store).put(str(first_night[0] / "store"), store, recursive=True)
    before, [(*_, football), *_] = snapshot(store, but=["runs", "topic_events"]), rows(store, STRIKERS)
    into, hidden = {0, 1, 2} - {football}
    sizes = dict(rows(store, "SELECT topic_id, n_sentences FROM topics"))
    sentopic.track(store, "Striker", "striker")
    sentopic.merge(store, into, football)
    sentopic.hide(store, hidden)
    assert rows(store, f"SELECT n_sentences FROM topics WHERE topic_id = {into}") == [(sizes[into] + sizes[football],)]
    assert rows(store, "SELECT action FROM runs")[1:] == [("track",), ("merge",), ("hide",)]
    assert rows(store, "SELECT topic_id, event, other_topic_id FROM topic_events")[3:] == [
        (football, "merge", into),
        (hidden, "hiding", None),
    ]

    def assert_curated():
        assert tables_with(store, football) == {"topics", "topic_words", "topic_events"}
        assert "topic_examples" in tables_with(store, into) - tables_with(store, hidden)
        statuses = set(rows(store, "SELECT topic_id, status, merged_into FROM topics"))
        assert statuses == {(into, "active", None), (football, "retired", into), (hidden, "hidden", None)}
        assert rows(store, MENTIONS) == rows(store, STRIKERS) != []
        assert Results(store).model().transform(["The striker missed the cup final."])["topic_id"].to_pylist() == [into]

    assert_curated()
    correction = articles(1)[0] | {"text": articles(1)[0]["text"] + " The striker left."}
    create(f"{location}/night.jsonl", json_lines([*articles(9, start=100), correction]).encode())
    for refit in (False, True):
        run(f"{location}/night.jsonl", store, refit=refit)
        assert_curated()
    sentopic.rollback(store, first_night[1].run_id)
    assert snapshot(store, but=["runs", "topic_events"]) == before
    assert set(rows(store, "SELECT topic_id, event FROM topic_events")[5:]) == {
        (football, "return"),
        (hidden, "showing"),
    }


def test_a_change_that_is_overtaken_is_made_again_and_one_that_changes_nothing_publishes_nothing(store, monkeypatch):
    publish = curation.publish

    def overtaken(*arguments):
        monkeypatch.setattr(curation, "publish", publish)
        sentopic.track(store, "Striker", ["striker"])
        return publish(*arguments)

    monkeypatch.setattr(curation, "publish", overtaken)
    sentopic.merge(store, 0, 1, 2)
    sentopic.track(store, "Striker", ["striker"])
    sentopic.show(store, 0)
    assert rows(store, "SELECT action FROM runs")[1:] == [("track",), ("merge",)]
    assert rows(store, MENTIONS) == rows(store, STRIKERS) != []
    assert_consistent(store)

    sentopic.untrack(store, "Striker")
    assert rows(store, f"FROM '{store}/tables/mentions/*.parquet'") == []
    with pytest.raises(SentopicError, match="not tracked"):
        sentopic.untrack(store, "Striker")


@pytest.mark.slow
def test_guides_need_a_refit_and_are_then_remembered(store, night, tmp_path, caplog):
    (guides := tmp_path / "guides.txt").write_text("Sport: football and goals\nSpace: planets, comets and telescopes")
    with pytest.raises(SentopicError, match="add --refit"):
        night(store, articles(3, start=100), guides=guides)
    night(store, articles(3, start=100), guides=guides, refit=True)
    assert "get a topic when more come: Space." in caplog.text
    night(store, articles(3, start=110), guides=guides)
    guides.unlink()
    night(store, articles(3, start=120), refit=True)
    assert rows(
        store, "SELECT DISTINCT label FROM sentences JOIN topics USING (topic_id) WHERE text LIKE '%striker%'"
    ) == [("Sport",)]
