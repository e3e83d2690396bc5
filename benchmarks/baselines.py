"""The seconds that each model takes for the paper's 14,000 BBC sentences and five topics, beside the libraries."""

import time
from collections.abc import Callable
from importlib.util import find_spec

import numpy as np
import torch
from sklearn.decomposition import LatentDirichletAllocation

from sentopic.core.baselines.density import laid_out
from sentopic.core.model.catalogue import KINDS, ModelName
from sentopic.core.shards import EncodedShard
from sentopic.core.topics.lexicon import Lexicon
from sentopic.core.topics.recipe import Recipe
from sentopic.core.topics.train import train

from labelled import shuffled
from trials import MPNET, argument_parser, collection, embeddings, print_header, print_row


def main() -> None:
    options = argument_parser(__doc__).parse_args()
    source = collection(options.data, "bbc")
    corpus = shuffled(source, source.classes, np.random.default_rng(0)).embedded(embeddings(options.cache, MPNET))
    sentences = corpus.sentences
    prepared = Lexicon.learn(sentences).corpus(sentences)[0]
    x = prepared.directions(torch.device("cpu"))

    def fit(name: ModelName) -> None:
        n_topics = None if KINDS[name].clusters_by_density else 5
        recipe = Recipe(name=name, n_topics=n_topics, seed=0, language="en", encoder=None)
        train([EncodedShard(len(sentences), lambda: sentences)], recipe).topic_model.assign(sentences)

    def library_bertopic() -> None:
        from bertopic import BERTopic

        BERTopic().fit_transform(sentences["text"].to_pylist(), x.numpy())

    work: dict[str, Callable[[], object]] = {"UMAP alone": lambda: laid_out(x, seed=0)}
    work |= {name: lambda name=name: fit(name) for name in KINDS}
    work["scikit-learn's LDA, 50 passes"] = lambda: LatentDirichletAllocation(5, max_iter=50).fit(
        prepared.document_words()
    )
    if find_spec("bertopic"):
        work["The bertopic package"] = library_bertopic

    print_header("Model", "First time", "Again", "Against the default")
    seconds = {name: [timed(do) for _ in range(2)] for name, do in work.items()}
    for name, (first, again) in seconds.items():
        print_row(name, f"{first:.1f}", f"{again:.1f}", f"{again / seconds['sentence-etm'][1]:.1f}×")


def timed(do: Callable[[], object]) -> float:
    started = time.perf_counter()
    do()
    return time.perf_counter() - started


if __name__ == "__main__":
    main()
