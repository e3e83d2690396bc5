"""`SentenceETM`: the model for use from Python, on texts that fit in memory."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self, get_args

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from sentopic.core.encoding.coverage import default_encoder, main_language
from sentopic.core.encoding.identity import EncoderId, identify_encoder
from sentopic.core.encoding.storage import as_column, quantise
from sentopic.core.errors import SentopicError
from sentopic.core.model.catalogue import DEFAULT_MODEL, ModelName, require_fit
from sentopic.core.records.near_copies import near_copies_among
from sentopic.core.shards import EncodedShard
from sentopic.core.text.clean import clean_text
from sentopic.core.text.codes import AUTO
from sentopic.core.text.given import Text, joined, text_problem
from sentopic.core.text.language import Languages
from sentopic.core.topics.guides import format_guides, parse_guides, require_room
from sentopic.core.topics.guiding import with_guides_encoded
from sentopic.core.topics.recipe import Recipe
from sentopic.core.topics.saved import MODEL_FILES, write_folder
from sentopic.core.topics.topic_model import TopicModel
from sentopic.core.topics.train import train

_RESULT_COLUMNS = ["document", "sentence_index", "text", "topic_id", "probability"]


class SentenceETM:
    """Gives every sentence a topic.

    Each of `texts` is a string, which is cleaned and split, or a list of sentences that are taken as they are.
    `embeddings` has one row per sentence, in the order of `split`; where it is given, no encoder is loaded.
    `guides` maps the names of topics to have in any case to a few words or example sentences each.
    `model` may also name one of the field's other models, such as `lda`.
    """

    def __init__(
        self,
        n_topics: int | Literal["auto"] = "auto",
        *,
        seed: int = 0,
        encoder: str | None = None,
        language: str = AUTO,
        model: ModelName = DEFAULT_MODEL,
        guides: Mapping[str, str | Iterable[str]] | None = None,
    ) -> None:
        if n_topics != "auto" and not (isinstance(n_topics, int | np.integer) and n_topics >= 1):
            raise SentopicError(f"n_topics must be a whole number from 1 up, or 'auto', not {n_topics!r}.")
        if not (isinstance(seed, int | np.integer) and 0 <= seed < 2**63):
            raise SentopicError(f"seed must be a whole number from 0 up, not {seed!r}.")
        if model not in get_args(ModelName):
            raise SentopicError(f"model must be one of {', '.join(get_args(ModelName))}, not {model!r}.")
        self.n_topics, self.seed, self.encoder = n_topics, seed, encoder
        self.language, self.model = language, model
        self.guides = parse_guides(format_guides(guides or {}))
        require_room(self.guides, n_topics if n_topics == "auto" else int(n_topics))
        self._fitted: TopicModel | None = None

    def fit(self, texts: Iterable[Text], *, embeddings: ArrayLike | None = None) -> Self:
        """Learn the topics. Copies and near-copies of a text count once."""
        self.fit_transform(texts, embeddings=embeddings)
        return self

    def fit_transform(self, texts: Iterable[Text], *, embeddings: ArrayLike | None = None) -> pa.Table:
        """`fit` and then `transform`, encoding only once."""
        require_fit(self.model, self.n_topics if self.n_topics == "auto" else int(self.n_topics), bool(self.guides))
        articles = self._articles(texts, fitting=True)
        # Given embeddings may come from anywhere, so only a named encoder is trusted with later texts.
        languages = Counter(article["language"] for article in articles)
        name = self.encoder or (default_encoder(languages) if embeddings is None else None)
        recipe = Recipe(
            name=self.model,
            n_topics=None if self.n_topics == "auto" else int(self.n_topics),
            seed=self.seed,
            language=self.language,
            encoder=identify_encoder(name) if name else None,
            guides=self.guides,
        )
        recipe = with_guides_encoded(recipe)
        sentences = _embedded(_segmented(articles), embeddings, recipe.encoder)
        document = sentences["document"].to_numpy()
        originals = sentences.filter(np.isin(document, _first_occurrences(articles)))
        fitted = train([EncodedShard(len(originals), lambda: originals)], recipe).topic_model

        assigned = fitted.assign(sentences).select(_RESULT_COLUMNS)
        rows = (
            assigned.group_by("topic_id").aggregate([("document", "count"), ("document", "count_distinct")]).to_pylist()
        )
        sizes = {row["topic_id"]: (row["document_count"], row["document_count_distinct"]) for row in rows}
        self._fitted = replace(fitted, registry=fitted.registry.with_sizes(sizes))
        return assigned

    def split(self, texts: Iterable[Text]) -> pa.Table:
        """The sentences that the other methods see: document, sentence_index, text. Needs no fit."""
        return _segmented(self._articles(texts)).select(["document", "sentence_index", "text"])

    def topics(self) -> pa.Table:
        """One row per topic, with the columns of a store's `topics` table."""
        return self._model().registry.topics_table()

    def transform(self, texts: Iterable[Text], *, embeddings: ArrayLike | None = None) -> pa.Table:
        """One row per sentence: document, sentence_index, text, topic_id, probability."""
        assigned = self._model().assign(self._prepared(self._articles(texts), embeddings))
        return assigned.select(_RESULT_COLUMNS)

    def posteriors(self, texts: Iterable[Text], *, embeddings: ArrayLike | None = None) -> NDArray[np.float32]:
        """(sentences, topics) probabilities. The columns are the topics that are not retired, in order of id."""
        return self._model().posteriors(self._prepared(self._articles(texts), embeddings))

    def proportions(self, texts: Iterable[Text], *, embeddings: ArrayLike | None = None) -> NDArray[np.float32]:
        """(documents, topics): the mean of each document's `posteriors`, or zeros if it has no sentence."""
        articles = self._articles(texts)
        sentences = self._prepared(articles, embeddings)
        posteriors = self._model().posteriors(sentences)
        sums = np.zeros((len(articles), posteriors.shape[1]), np.float32)
        np.add.at(sums, sentences["document"].to_numpy(), posteriors)
        np.divide(sums, sums.sum(axis=1, keepdims=True), out=sums, where=sums > 0)
        return sums

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the model as safetensors and JSON."""
        write_folder(Path(folder), self._model().to_files())

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> Self:
        try:
            files = {name: Path(folder, name).read_bytes() for name in MODEL_FILES}
        except (FileNotFoundError, NotADirectoryError) as error:
            raise SentopicError(f"{folder} is not a saved model: {error.filename} is missing.") from error
        return cls.wrap(TopicModel.from_files(files, lambda name: str(Path(folder, name))))

    @classmethod
    def wrap(cls, fitted: TopicModel) -> Self:
        recipe = fitted.recipe
        encoder = recipe.encoder.name if recipe.encoder else None
        estimator = cls(
            recipe.n_topics or "auto",
            seed=recipe.seed,
            encoder=encoder,
            language=recipe.language,
            model=recipe.name,
            guides=recipe.guides,
        )
        estimator._fitted = fitted
        return estimator

    def _model(self) -> TopicModel:
        if self._fitted is None:
            raise SentopicError("The model has not been fitted. Call fit or load first.")
        return self._fitted

    def _prepared(self, articles: list[dict[str, Any]], embeddings: ArrayLike | None) -> pa.Table:
        return _embedded(_segmented(articles), embeddings, self._model().recipe.encoder)

    def _articles(self, texts: Iterable[Text], fitting: bool = False) -> list[dict[str, Any]]:
        if isinstance(texts, str) or hasattr(texts, "columns"):
            raise SentopicError("Pass a list of texts, or one column of a table.")
        articles: list[dict[str, Any]] = []
        for number, given in enumerate(texts.to_pylist() if hasattr(texts, "to_pylist") else texts):
            if isinstance(given, Iterable) and not isinstance(given, str | Mapping):  # a record's keys are no sentences
                given = list(given)
            if problem := text_problem(given):
                raise SentopicError(f"Text {number} {problem}.")
            text, lengths = clean_text(given) if isinstance(given, str) else joined(given)
            articles.append({"doc_id": str(number), "text": text, "sentence_lengths": lengths})
        found = Languages(self.language).identify([article["text"] for article in articles])
        known = [] if fitting or not self._fitted else self._fitted.lexicon.languages
        otherwise = known[0].code if known else main_language(Counter(filter(None, found)))
        return [
            article | {"language": language or otherwise} for article, language in zip(articles, found, strict=True)
        ]


def _first_occurrences(articles: list[dict[str, Any]]) -> list[int]:
    first: dict[tuple[str, str], int] = {}
    for number, article in enumerate(articles):
        first.setdefault((article["text"], str(article["sentence_lengths"])), number)
    numbers = list(first.values())
    near_copies = near_copies_among([articles[number]["text"] for number in numbers])
    return [number for place, number in enumerate(numbers) if place not in near_copies]


def _segmented(articles: list[dict[str, Any]]) -> pa.Table:
    from sentopic.core.text.segment import segment  # spaCy takes seconds to import

    sentences = segment(articles)
    return sentences.append_column("document", sentences["doc_id"].cast(pa.int64()))


def _embedded(sentences: pa.Table, embeddings: ArrayLike | None, encoder: EncoderId | None) -> pa.Table:
    if embeddings is not None:
        return sentences.append_column("embedding", as_column(_checked(embeddings, len(sentences))))
    if encoder is None:
        raise SentopicError(
            "The model was fitted on given embeddings, so it needs embeddings= here too. "
            "To have texts encoded, name their encoder when fitting: SentenceETM(encoder=...)."
        )
    from sentopic.core.encoding.encoder import load_encoder  # so does sentence-transformers

    vectors = load_encoder(encoder).encode(sentences["text"].to_pylist())
    return sentences.append_column("embedding", quantise(vectors)["embedding"])


def _checked(embeddings: ArrayLike, n_sentences: int) -> NDArray[np.float32]:
    matrix = np.asarray(embeddings, dtype=np.float32)
    if matrix.ndim != 2 or len(matrix) != n_sentences or matrix.shape[1] < 2:
        raise SentopicError(
            f"The texts have {n_sentences} sentences, and the embeddings have the shape {matrix.shape}. "
            "Give one row of two or more dimensions per sentence; split(texts) lists the sentences."
        )
    if not np.isfinite(matrix).all():
        raise SentopicError("The embeddings hold NaN or infinite values.")
    return matrix
