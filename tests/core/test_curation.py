"""Merged, hidden and guided topics through nights and refits, on made-up embeddings."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentopic import SentenceETM, SentopicError
from sentopic.core.encoding.storage import as_matrix
from sentopic.core.topics.curation import hidden, merged, renamed, shown
from sentopic.core.topics.guides import format_guides, parse_guides
from sentopic.infra.guides import guides_as_text

from newsroom import articles
from synthetic import Nights, encoded


def guide(*subjects):
    vectors = as_matrix(encoded(subjects, first=10**7)["embedding"])
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).mean(axis=0).tolist()


def labels(store, subjects):
    return [store.model.registry.topics[topic_id].label for topic_id in store.ids(subjects)]


def test_a_merge_and_a_hiding_outlast_nights_and_refits():
    store = Nights([0, 1, 2, 3] * 30, n_topics=4)
    a, b, c, d = store.ids([0, 1, 2, 3])
    store.curate(merged, a, [b])
    store.curate(hidden, [c])
    for step in [lambda: store.night([0, 1, 2, 3] * 40).events, lambda: store.refit(seed=1)]:
        assert step() == []
        assert store.ids([0, 1, 2, 3]) == [a, a, c, d]
        topics = store.model.registry.topics
        assert [topics[n].status for n in (a, b, c, d)] == ["active", "retired", "hidden", "active"]
        assert {word[0] for word in topics[a].description.words[:20]} == {"a", "b"}
    posteriors = store.model.posteriors(encoded([1]))
    np.testing.assert_allclose(posteriors.sum(axis=1), 1, atol=1e-5)
    assert set(np.array(sorted([a, c, d]))[posteriors.argmax(axis=1)]) == {a}


def test_merged_and_hidden_topics_outlast_a_refit_to_fewer_topics():
    store = Nights([16] * 40 + [17] * 20 + [2, 3, 5] * 40, n_topics=5)
    large, small, other = store.ids([16, 17, 2])
    store.curate(merged, small, [large])
    store.curate(hidden, [other])
    store.refit(n_topics=3)
    assert store.ids([16, 17, 2]) == [small, small, other]
    assert [store.model.registry.topics[n].status for n in (small, other)] == ["active", "hidden"]


def test_a_merged_topic_lives_on_in_any_of_its_parts():
    registry = merged(Nights([0, 1, 2] * 5).model.registry, 0, [1])[0]
    part, other = (registry.row_ids.index(topic_id) for topic_id in (1, 2))
    assert registry.heirs({0: other, 1: part}) == {0: 2, 1: 0}


@pytest.mark.parametrize("name", ["Mine", "My own"])
def test_the_name_of_a_topic_that_has_taken_in_a_guided_one_stays(name):
    store = Nights([0, 1, 2] * 40, guides={"Mine": guide(0)})
    part, survivor = store.ids([0, 1])
    store.curate(merged, survivor, [part])
    store.curate(renamed, survivor, name)
    assert store.refit(seed=1) == []
    assert labels(store, [0, 1]) == [name, name]


def test_merges_chain_and_changes_that_would_not_do_are_refused():
    registry = merged(merged(Nights([0, 1, 2] * 5).model.registry, 1, [2])[0], 0, [1])[0]
    assert set(registry.published_ids) == {0}
    assert shown(registry, [0]) == (registry, [])
    for change, arguments, message in [
        (merged, (0, [0]), "two or more different"),
        (merged, (0, []), "two or more different"),
        (merged, (2, [0]), "2 has been merged into 0"),
        (hidden, ([-1],), "no topic -1"),
        (renamed, ("0", "Name"), "no topic '0'"),
    ]:
        with pytest.raises(SentopicError, match=message):
            change(registry, *arguments)


@pytest.mark.parametrize("n_topics", [None, 8])
def test_a_broad_guide_gathers_a_narrow_one_stands_apart_and_the_rest_is_discovered(n_topics):
    others = [0, 1, 2, 3, 6, 7]
    guides = {"Broad": guide(16, 17, 18), "Narrow": guide(5)}
    store = Nights([*others, *others, 16, 17, 18] * 30 + [5] * 8, n_topics, guides=guides)
    assert labels(store, [16, 17, 18, 5]) == ["Broad"] * 3 + ["Narrow"]
    assert len(set(store.ids([*others, 16, 5]))) == len(store.model.registry.topics) == 8
    ids = store.ids([16, 17, 18, 5])
    assert store.night([*others, *others, 16, 17, 18] * 32).events == []  # with a review
    store.curate(renamed, ids[0], "My own")
    assert store.refit(seed=1) == []
    assert (store.ids([16, 17, 18, 5]), labels(store, [16, 5])) == (ids, ["My own", "Narrow"])


def test_a_guide_without_articles_names_no_topic_until_they_come():
    store = Nights([0, 1, 2] * 40, guides={"Later": guide(8)})
    assert store.model.registry.waiting(["Later"]) == ["Later"]
    store.night([0, 1, 2] * 10 + [3] * 20)
    assert store.model.registry.waiting(["Later"]) == ["Later"]
    store.night([0, 1, 2] * 10 + [8] * 20)
    assert labels(store, [8]) == ["Later"]


def test_a_refit_takes_guides_in_and_moves_a_name_whose_guide_has_changed():
    store = Nights([0, 1, 2] * 40)
    ids = store.ids([0, 1, 2])
    for subject in (0, 1):
        events = store.refit(guide_vectors={"Mine": guide(subject)})
        assert [(event.topic_id, event.event) for event in events] == [(ids[subject], "renaming")]
        assert [label == "Mine" for label in labels(store, [0, 1, 2])] == [n == subject for n in range(3)]
        assert store.ids([0, 1, 2]) == ids
    store.refit()
    assert not any(topic.guide or topic.is_named for topic in store.model.registry.topics)


def test_the_model_is_guided_by_words_and_saves_its_guides(tmp_path):
    guides = {"Sport": "football matches and goals", "Health": ["Doctors treat patients in hospital."]}
    SentenceETM(3, guides=guides).fit(article["text"] for article in articles(30)).save(tmp_path)
    model = SentenceETM.load(tmp_path)
    topic_ids = model.transform([articles(3, start=300)[n]["text"] for n in (0, 2)])["topic_id"]
    assert model.topics()["label"].take(topic_ids).to_pylist() == ["Sport"] * 8 + ["Health"] * 8
    assert list(model.guides) == list(guides)
    with pytest.raises(SentopicError, match="2 guides and only 1 topics"):
        SentenceETM(1, guides=guides)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Café: beans, ratio 2:1\nOil\u00a0: crude\noil: OPEC met.\nNo:\n", "utf-8"),
        ("# mine\r\n\r\nCafé:  beans, ratio 2:1\r\nOil:\r\n  - crude\r\n  - 'OPEC met.'\r\nNo:", "utf-8-sig"),
        ('---\n"Café": "beans, ratio 2:1"\nOil: crude\n- OPEC met.\nNo:\n', "utf-16"),
        ('{"Café": "beans, ratio 2:1", "Oil": ["crude", "OPEC met."], "No": []}', "cp1252"),
    ],
)
def test_a_file_of_guides_reads_the_same_however_it_is_saved(tmp_path, text, encoding):
    (tmp_path / "guides").write_bytes(text.encode(encoding))
    expected = {"Café": ["beans, ratio 2:1"], "Oil": ["crude", "OPEC met."], "No": []}
    assert parse_guides(guides_as_text(tmp_path / "guides")) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Oil: crude\nSport,football", "Line 2"),
        ('{"Oil": 1}', "a list of texts"),
        ("{", "Cannot read"),
        ("- Oil: crude", "Line 1"),
        ("Oil:\n  words: crude", "Line 2"),
    ],
)
def test_a_file_that_is_no_guides_is_refused(tmp_path, text, message):
    (tmp_path / "guides").write_text(text)
    with pytest.raises(SentopicError, match=message):
        guides_as_text(tmp_path / "guides")


@given(
    st.dictionaries(
        st.from_regex(r"[a#-]( ?[a#é-]){0,3}", fullmatch=True),
        st.lists(st.from_regex(r"[a:#-]( ?[a:'-]){0,3}", fullmatch=True)),
    )
)
def test_guides_survive_being_stored(guides):
    assert parse_guides(format_guides(guides)) == guides
