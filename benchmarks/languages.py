"""Whether topics follow subject or language, on BBC with MasakhaNEWS French. Whole articles, every sentence."""

from statistics import fmean

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

from sentopic.core.encoding.identity import MULTILINGUAL_ENCODER
from sentopic.core.shards import EncodedShard
from sentopic.core.topics.recipe import Recipe
from sentopic.core.topics.train import train

import corpora
from embedding_cache import EmbeddingCache
from labelled import Collection
from trials import N_SEEDS, argument_parser

_BBC_NAMES = {"sports": "sport", "technology": "tech"}
_SHARED = ["business", "politics", "sport", "tech"]


def scores(sentences: pa.Table, n_topics: int, seed: int, knows_languages: bool) -> tuple[float, float, float]:
    """ARI and AMI with the subject, and AMI with the language."""
    seen = sentences if knows_languages else sentences.drop_columns("language")
    seen = seen if knows_languages else seen.append_column("language", pa.repeat("en", len(seen)))
    recipe = Recipe(name="sentence-etm", n_topics=n_topics, seed=seed, language="auto", encoder=None)
    rows = train([EncodedShard(len(seen), lambda: seen)], recipe).topic_model.rows(seen)[0]
    subject, language = (np.array(sentences[name]) for name in ("subject", "language"))
    by_language = adjusted_mutual_info_score(language, rows)
    return adjusted_rand_score(subject, rows), adjusted_mutual_info_score(subject, rows), by_language


def main() -> None:
    options = argument_parser(__doc__).parse_args()
    cache = EmbeddingCache(options.cache, MULTILINGUAL_ENCODER)

    def load(name: str, language: str) -> pa.Table:
        articles = corpora.read_corpus(options.data, name)
        sentences = cache.embedded(Collection(articles, language).all_sentences)
        labels = [articles[int(number)]["label"] for number in sentences["doc_id"].to_pylist()]
        return sentences.append_column("subject", [[_BBC_NAMES.get(label, label) for label in labels]])

    def on(sentences: pa.Table, *subjects: str) -> pa.Table:
        return sentences.filter(pc.field("subject").isin(subjects))

    english, french = load("bbc", "en"), load("masakhanews_fra", "fr")
    both = pa.concat_tables([english, french])
    cases = [
        ("French alone", french, 5),
        ("Both", both, 6),
        ("Both", both, 20),
        ("The four subjects that they share", on(both, *_SHARED), 4),
        ("No shared subject", pa.concat_tables([on(english, "sport", "tech"), on(french, "health", "politics")]), 4),
    ]
    print("| Corpus | K | ARI, subject | AMI, subject | AMI, language |\n|---|--:|--:|--:|--:|")
    for name, sentences, n_topics in cases:
        ours, blind = (
            map(fmean, zip(*(scores(sentences, n_topics, seed, knows) for seed in range(N_SEEDS)), strict=True))
            for knows in (True, False)
        )
        cells = " | ".join(f"{one:.3f} ({other:.3f})" for one, other in zip(ours, blind, strict=True))
        print(f"| {name} | {n_topics} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
