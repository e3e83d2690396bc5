"""The topic models by name, and what can be known of each without loading it."""

from importlib.util import find_spec
from typing import Literal, NamedTuple

from sentopic.core.errors import SentopicError

ModelName = Literal[
    "sentence-etm",
    "sentence-etm-paper",
    "lda",
    "lsa",
    "etm",
    "senlda",
    "sentence-lda",
    "senclu",
    "vslda",
    "bertopic",
    "top2vec",
]
Wording = Literal["distinctiveness", "c-tf-idf", "nearness"]

DEFAULT_MODEL: ModelName = "sentence-etm"
MOST_TOPICS = 1000


class Kind(NamedTuple):
    baseline: str | None = None  # its module and class in `core.baselines`
    most_sentences: int | None = None  # to fit on, where the usual sample would take too long
    most_topics: int = MOST_TOPICS
    clusters_by_density: bool = False  # and so finds its own number of topics, with the optional UMAP
    wording: Wording = "distinctiveness"

    @property
    def learns_nightly(self) -> bool:
        return self.baseline is None

    def n_fitted(self, n_sampled: int) -> int:
        """About how many sentences of a sample it is fitted on."""
        return min(n_sampled, self.most_sentences or n_sampled)

    @property
    def is_installed(self) -> bool:
        return not self.clusters_by_density or find_spec("umap") is not None


KINDS: dict[ModelName, Kind] = {
    "sentence-etm": Kind(),
    "sentence-etm-paper": Kind(),
    "lda": Kind("lda.Lda"),
    "lsa": Kind("lsa.Lsa"),
    "etm": Kind("etm.Etm"),
    "senlda": Kind("senlda.SenLda"),
    "sentence-lda": Kind("sentence_lda.SentenceLda", most_sentences=20_000, most_topics=100),
    "senclu": Kind("senclu.SenClu"),
    "vslda": Kind("vslda.VsLda"),
    "bertopic": Kind("bertopic.BerTopic", most_sentences=50_000, clusters_by_density=True, wording="c-tf-idf"),
    "top2vec": Kind("top2vec.Top2Vec", most_sentences=50_000, clusters_by_density=True, wording="nearness"),
}


def require_fit(name: ModelName, n_topics: int | str | None, has_guides: bool = False) -> None:
    """Refuse a fit that cannot work, before anything is encoded for it."""
    kind = KINDS[name]
    if not kind.is_installed:
        raise SentopicError(f"{name} needs UMAP. In sentopic's folder, run: pip install '.[bertopic]'")
    if kind.baseline and isinstance(n_topics, int) and n_topics > kind.most_topics:
        raise SentopicError(f"{name} takes at most {kind.most_topics:,} topics. Ask for fewer, or for auto.")
    if kind.baseline and has_guides:
        raise SentopicError(
            f"Only SentenceETM takes guides, and {name} does not. To drop a store's, give --guides an empty file."
        )
