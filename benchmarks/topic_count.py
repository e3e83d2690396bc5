"""`--topics auto` beside BERTopic's automatic choice, on the four BBC corpora. Needs the extra `peers`."""

import time
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from bertopic import BERTopic
from sklearn.metrics import adjusted_mutual_info_score

from sentopic.core.encoding.storage import as_matrix
from sentopic.core.shards import document_numbers

from labelled import CONSTRUCTIONS, LabelledCorpus
from trials import MINILM, N_CORPORA, argument_parser, collection, embeddings, print_header, print_row, summary, trials


def main() -> None:
    options = argument_parser(__doc__).parse_args()
    bbc = collection(options.data, "bbc")
    print_header("Corpus", "Model", "Topics", "AMI", "Seconds")
    for name, build in CONSTRUCTIONS.items():
        results = defaultdict(list)
        for number in range(N_CORPORA):
            corpus = build(bbc, bbc.classes, np.random.default_rng(number)).embedded(embeddings(options.cache, MINILM))
            results["sentopic"] += trials(bbc, corpus, None, "sentence-etm", seeds=[0])
            for variant, scores in bertopic(corpus):
                results[variant].append(scores)
        for model, scores in results.items():
            figures = summary(scores, "K", digits=0), summary(scores, "AMI", True), summary(scores, "Seconds", digits=1)
            print_row(name, model, *figures)


def bertopic(corpus: LabelledCorpus) -> Iterator[tuple[str, dict[str, float]]]:
    """Its outliers count as one topic."""

    def scores(topics: np.ndarray) -> dict[str, float]:
        seconds = time.perf_counter() - started
        return {"K": len(set(topics)), "AMI": adjusted_mutual_info_score(corpus.labels, topics), "Seconds": seconds}

    texts, vectors = corpus.sentences["text"].to_pylist(), as_matrix(corpus.sentences["embedding"]).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    started = time.perf_counter()
    model = BERTopic().fit(texts, vectors)
    yield "BERTopic on sentences", scores(model.topics_)
    yield 'The same, `nr_topics="auto"`', scores(model.reduce_topics(texts, "auto").topics_)

    document = document_numbers(corpus.sentences)
    members = np.split(np.arange(len(texts)), np.flatnonzero(np.diff(document)) + 1)
    started = time.perf_counter()
    whole_texts = [" ".join(texts[row] for row in rows) for rows in members]
    model = BERTopic().fit(whole_texts, np.stack([vectors[rows].mean(axis=0) for rows in members]))
    yield "BERTopic on documents, inherited", scores(np.array(model.topics_)[document])


if __name__ == "__main__":
    main()
