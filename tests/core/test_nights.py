"""A model from night to night, on made-up embeddings whose subjects are known."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import adjusted_rand_score

from sentopic import SentopicError
from sentopic.core.encoding.storage import as_matrix
from sentopic.core.model import fit as fit_module
from sentopic.core.model.novelty import new_subjects
from sentopic.core.topics import continuation, lexicon, memory
from sentopic.core.topics import train as train_module
from sentopic.core.topics.curation import renamed
from sentopic.core.topics.gate import judge
from sentopic.core.topics.train import refit, train
from sentopic.core.topics.verdict import Verdict

from synthetic import Nights, encoded


@pytest.fixture(params=["whole", "sampled"])
def either_memory(request, monkeypatch):
    if request.param == "sampled":
        monkeypatch.setattr(memory, "_SENTENCES", 600)
        monkeypatch.setattr(memory, "_SENTENCES_PER_TOPIC", 1)


@pytest.mark.usefixtures("either_memory")
@pytest.mark.parametrize("name", ["sentence-etm", "sentence-etm-paper"])
def test_ids_and_names_outlast_a_quiet_spell_a_surge_and_a_birth(name):
    store = Nights([0, 1, 2] * 40, name=name)
    ids = store.ids([0, 1, 2])
    store.curate(renamed, ids[0], "My own")
    for subjects in [[1, 2] * 30] * 6 + [[2] * 100]:
        night = store.night(subjects)
        assert (night.events, night.reshaped) == ([], [])
        assert night.model_drift < 0.03

    night = store.night([1, 2] * 40 + [3] * 20)
    assert [(event.topic_id, event.event) for event in night.events] == [(3, "birth")]
    assert not store.night([1, 2, 3] * 20).events
    assert store.ids([0, 1, 2, 3]) == [*ids, 3]
    topics = store.model.registry.topics
    assert topics[ids[0]].label == "My own"
    assert [{word[0] for word in topics[n].description.words[:5]} for n in (ids[0], 3)] == [{"a"}, {"d"}]


def test_two_subjects_are_born_on_one_night():
    store = Nights([0, 1, 2] * 40)
    store.night([0, 1, 2] * 10 + [3, 4] * 20)
    assert sorted(store.ids([3, 4])) == [3, 4]


@pytest.mark.usefixtures("either_memory")
def test_a_subject_that_comes_a_few_articles_at_a_time_is_born_once():
    store = Nights([0, 1, 2] * 80)
    births = [len(store.night([0, 1, 2] + [3] * 5).events) for _ in range(8)]
    assert (births[0], sum(births), store.ids([3])) == (0, 1, [3])


def test_a_young_topic_does_not_turn_to_a_kindred_subject_of_the_past():
    store = Nights([0, 1, 2] * 100 + [15] * 6)
    [host] = store.ids([15])
    store.night([0, 1, 2] * 10 + [16] * 25)
    for _ in range(3):
        store.night([0, 1, 2] * 5)
    assert (store.ids([15, 16]), store.memory.first_nights) == ([host, 3], {3: 1})


@pytest.mark.parametrize(("first_night", "n_births"), [(1, 0), (0, 1)])
def test_a_steady_part_of_a_young_subject_is_not_born_again(first_night, n_births):
    """Subject 16 came with 15, whose topic is nearest. It looks new only against the nights before both."""
    subjects, nights = np.array([0, 1] * 200 + [15, 15, 16] * 24), np.repeat([0, 1, 2], [400, 36, 36])
    articles = torch.tensor(as_matrix(encoded(subjects)["embedding"])).float().view(-1, 8, 48).mean(dim=1)
    topics = torch.stack([articles[subjects == subject].mean(dim=0) for subject in (0, 1, 15)])
    assert len(new_subjects(articles, nights, topics, [0, 0, first_night])) == n_births


@pytest.mark.usefixtures("either_memory")
def test_a_store_that_began_small_grows_to_the_topics_of_a_fresh_fit():
    rng = np.random.default_rng(0)
    store = Nights(rng.integers(12, size=8), n_topics=None)
    assert store.model.model.shape.n_topics <= 4
    for _ in range(14):
        store.night(rng.integers(12, size=40))
    assert train(store.shards, store.recipe).topic_model.model.shape.n_topics == 12
    assert len(set(store.ids(range(12)))) == 12


def test_a_young_store_gives_up_a_spare_topic_for_a_missing_one(monkeypatch):
    with monkeypatch.context() as patch:  # a start that splits one subject and joins the others
        patch.setattr(fit_module, "partition_documents", lambda *_: torch.tensor([0, 1, 2, 2] * 6).repeat_interleave(8))
        patch.setattr(fit_module, "repair", lambda *_: None)
        store = Nights([0, 0, 1, 2] * 6)
    events = [event.event for event in store.night([0, 0, 1, 2] * 8).events]
    assert sorted(events) == ["birth", "retirement"]
    assert len(set(store.ids([0, 1, 2]))) == len(store.model.registry.row_ids) == 3


def test_a_refit_keeps_a_small_topic_that_a_fresh_fit_would_lose(monkeypatch):
    store = Nights([0, 1, 2] * 40)
    store.night([0, 1, 2] * 10 + [3] * 20)
    ids = store.ids([0, 1, 2, 3])
    store.night([4, 5] * 5)  # too few for a birth
    fit = train_module.fit

    def fit_without_it(sample, *arguments):
        model, history = fit(sample, *arguments)
        rows = model.best_rows(encoded_batches(model, [3]))[0]
        return model.keeping([row for row in range(model.shape.n_topics) if row != rows[0]]), history

    def encoded_batches(model, subjects):
        everything = pa.concat_tables(shard.read() for shard in store.shards)
        return lexicon.Lexicon.learn(everything).corpus(encoded(subjects))[0].batches(model.centre)

    monkeypatch.setattr(train_module, "fit", fit_without_it)
    recipe = store.recipe.model_copy(update={"n_topics": 4, "seed": 7})
    training = refit(store.shards, recipe, store.model, store.memory.sentences)
    store.model = training.topic_model
    assert (training.events, store.ids([0, 1, 2, 3])) == ([], ids)


def test_a_night_of_one_article_on_a_store_of_one():
    store = Nights([0], n_topics=1)
    assert store.night([1]).verdict.promotes
    assert store.ids([0, 1]) == [0, 0]


def test_a_later_language_gets_its_own_words_and_no_topic():
    store = Nights([0, 1, 2] * 40)
    assert not store.night([0, 1, 2] * 20, language="fr").events
    assert [(own.code, own.n_words) for own in store.model.lexicon.languages] == [("en", 30), ("fr", 30)]


def test_in_a_full_vocabulary_the_rarest_absent_words_make_room(monkeypatch):
    monkeypatch.setattr(lexicon, "_MOST_WORDS", 12)
    old = lexicon.Lexicon(words=["rare", "benk", "common", "usual"], boilerplate=["plug"])
    grown, columns = old.grown(encoded([1] * 5), counts=np.array([1, 1, 9, 5]))
    assert (grown.words[10:], grown.boilerplate) == (["common", "usual"], ["plug"])
    assert [old.words.index(word) if word in old.words else -1 for word in grown.words] == columns.tolist()


@pytest.mark.usefixtures("either_memory")
def test_no_night_trains_on_a_held_out_article_and_old_ones_are_among_them(monkeypatch):
    store, trained_on, begin = Nights([0, 1, 2] * 40), set(), continuation.Continuation.__init__

    def spy(self, current, sentences, seed):
        trained_on.update(sentences["doc_id"].to_pylist())
        begin(self, current, sentences, seed)

    monkeypatch.setattr(continuation.Continuation, "__init__", spy)
    counts = [store.night([0, 1, 2] * 30).verdict.n_articles for _ in range(3)]
    held_out = store.memory.sentences.filter(store.memory.sentences["is_held_out"])
    assert not trained_on & set(held_out["doc_id"].to_pylist())
    assert len(set(held_out["night"].to_pylist())) > 1
    assert min(counts) > 3


@pytest.mark.parametrize(
    ("damage", "newcomers", "reason"), [(0.05, [], "standard error"), (torch.nan, [3] * 20, "not finite")]
)
def test_a_worse_model_is_not_promoted(monkeypatch, damage, newcomers, reason):
    store, night = Nights([0, 1, 2] * 40), continuation.Continuation.night

    def damaged(*arguments, **options):
        training, first_nights = night(*arguments, **options)
        training.topic_model.model.gaussians.means += damage
        return training, first_nights

    monkeypatch.setattr(continuation.Continuation, "night", damaged)
    before = store.model
    result = store.night([0, 1, 2] * 30 + newcomers)
    assert (result.topic_model is before, result.memory.first_nights) == (True, {})
    assert (result.verdict.promotes, result.events, result.model_drift) == (False, [], 0)
    assert reason in result.verdict.reason


def test_training_that_breaks_down_keeps_the_current_model(monkeypatch):
    store = Nights([0, 1, 2] * 40)
    before, place = store.model, continuation.resume

    def poisoned(model, sample, *arguments):
        sample.x[0] = torch.nan
        return place(model, sample, *arguments)

    monkeypatch.setattr(continuation, "resume", poisoned)
    result = store.night([0, 1, 2] * 10)
    assert (result.topic_model is before, result.verdict.promotes) == (True, False)


def test_the_verdict_is_a_paired_t_test_on_plain_gaussian_mixtures():
    one, other = (Nights([0, 1, 2] * count).model for count in (10, 40))
    held_out = encoded([0, 1, 2] * 4, first=500)

    def by_article(fitted):
        gaussians, x = fitted.model.gaussians.cpu(), as_matrix(held_out["embedding"])
        x = x / np.linalg.norm(x, axis=1, keepdims=True) - fitted.model.centre.cpu().numpy()
        parts = (
            gaussians.mass / gaussians.mass.sum(),
            gaussians.means,
            gaussians.bases,
            gaussians.inside,
            gaussians.outside,
        )
        densities = [
            share * stats.multivariate_normal(mean, basis * (inside - outside) @ basis.T + outside * np.eye(48)).pdf(x)
            for share, mean, basis, inside, outside in zip(*(part.double().numpy() for part in parts), strict=True)
        ]
        return np.log(np.sum(densities, axis=0)).reshape(12, 8).mean(axis=1)

    verdict = judge(one, other, held_out)
    expected = stats.ttest_rel(by_article(other), by_article(one)).statistic
    assert verdict.gain / verdict.standard_error == pytest.approx(expected, rel=1e-3)
    assert [Verdict(9, gain, 0.5).promotes for gain in (-1.01, -0.99, np.inf)] == [False, True, False]


@settings(max_examples=30)
@given(st.lists(st.lists(st.integers(0, 4), min_size=1, max_size=150), min_size=1, max_size=5))
def test_the_memory_is_bounded_and_has_whole_articles_of_every_topic_and_the_newest(nights):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(memory, "_SENTENCES", 200)
        patch.setattr(memory, "_SENTENCES_PER_TOPIC", 1)
        kept = memory.arriving(encoded([5]), 0, False)
        for night, subjects in enumerate(nights, 1):
            pool = pa.concat_tables([kept, memory.arriving(encoded(subjects, 1000 * night), night, False)])
            kept = memory.remembered(pool, pool["subject"].to_numpy(), 6)
            assert min(len(pool), 200) <= len(kept) < 208
            assert kept["sentence_index"].to_pylist() == list(range(8)) * (len(kept) // 8)
            assert set(kept["subject"].to_pylist()) == set(pool["subject"].to_pylist())
            assert (kept["night"].to_numpy() == night).sum() >= min(50, 8 * len(subjects))


def test_a_first_fit_to_part_of_a_store_holds_out_articles_that_it_has_not_seen(monkeypatch):
    monkeypatch.setattr(train_module, "_SAMPLE_SENTENCES", 400)
    monkeypatch.setattr(train_module, "_SAMPLE_SENTENCES_PER_TOPIC", 1)
    sentences = Nights([0, 1, 2] * 60).memory.sentences
    held_out, seen = (set(sentences["doc_id"].filter(sentences["is_held_out"].to_numpy() == side)) for side in (1, 0))
    assert (len(seen), len(held_out) > 5, held_out & seen) == (50, True, set())


@pytest.mark.parametrize(
    ("topic_id", "name", "message"),
    [(3, "Oil", "no topic 3"), (0, " ", "1 to 100"), (0, "a\x1b[2J", "printable"), (0, "taken", "Topic 1 is already")],
)
def test_a_name_that_would_not_do_is_refused(topic_id, name, message):
    with pytest.raises(SentopicError, match=message):
        renamed(renamed(Nights([0, 1, 2] * 5).model.registry, 1, "Taken")[0], topic_id, name)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_nights_on_a_gpu_repeat_exactly_and_give_a_cpu_the_same_topics():
    one, again = Nights([0, 1, 2] * 40), Nights([0, 1, 2] * 40)
    for store in (one, again):
        store.night([0, 1, 2, 3] * 40)
    assert one.model.model.centre.is_cuda
    assert one.model.to_files() == again.model.to_files()
    sentences = encoded([0, 1, 2, 3] * 20, first=900)
    rows = one.model.rows(sentences)[0]
    assert adjusted_rand_score(sentences["subject"], rows) > 0.98
    assert (replace(one.model, model=one.model.model.cpu()).rows(sentences)[0] == rows).all()
