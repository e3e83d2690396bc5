"""The paper's two studies, as plots in docs/: c against h, and the length of documents. BBC shuffled, with mpnet."""

from collections.abc import Iterable
from pathlib import Path
from statistics import fmean

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import adjusted_rand_score

from sentopic.core.hardware import best_device
from sentopic.core.model.corpus import Sample
from sentopic.core.model.fit import fit
from sentopic.core.model.presets import Preset, preset
from sentopic.core.topics.lexicon import Lexicon

from labelled import shuffled
from quality import PRESETS
from trials import MPNET, N_CORPORA, argument_parser, collection, embeddings

PICTURES = Path(__file__).parents[1] / "docs" / "pictures"
WEIGHTS = {
    "words\nonly": {"embedding_weight": 0.0},
    **{f"{c:g}": {"embedding_weight": c} for c in (0.003, 0.01, 0.03, 0.1, 0.3, 1.0)},
    "embedding\nonly": {"word_weight": 0.0},
}
SUBSPACE_SIZES = (1, 4, 16, 64)
LENGTHS = (3, 5, 10, 20, 40, 80)

Case = tuple[Sample, np.ndarray]


def main() -> None:
    options = argument_parser(__doc__).parse_args()
    bbc = collection(options.data, "bbc")

    def cases(length: int) -> list[Case]:
        made = []
        for number in range(N_CORPORA):
            corpus = shuffled(bbc, bbc.classes, np.random.default_rng(number), length)
            sentences = corpus.embedded(embeddings(options.cache, MPNET)).sentences
            made.append((Sample(Lexicon.learn(sentences).corpus(sentences)[0], best_device()), corpus.labels))
        return made

    standard = cases(20)
    dimensions = standard[0][0].x.shape[1]
    paper = preset("sentence-etm-paper", dimensions)
    by_size = {
        f"h = {h}": [ari(standard, paper.model_copy(update={"subspace_size": h, **c})) for c in WEIGHTS.values()]
        for h in SUBSPACE_SIZES
    }
    save("weight-and-subspace", "The paper's model", "Weight c of the embedding", WEIGHTS, by_size)

    by_model: dict[str, list[float]] = {name: [] for name in PRESETS}
    for of_length in map(cases, LENGTHS):
        for name in PRESETS:
            by_model[name].append(ari(of_length, preset(name, dimensions)))
    save("document-length", "14,000 sentences", "Sentences per document", map(str, LENGTHS), by_model)


def ari(cases: list[Case], settings: Preset) -> float:
    return fmean(
        adjusted_rand_score(labels, fit(sample, len(set(labels)), settings, seed=0)[0].best_rows(sample.batches)[0])
        for sample, labels in cases
    )


def save(name: str, title: str, axis: str, ticks: Iterable[str], lines: dict[str, list[float]]) -> None:
    figure = Figure(figsize=(6.5, 3.6), dpi=110, layout="constrained")
    axes, ticks = figure.subplots(), list(ticks)
    for label, values in lines.items():
        axes.plot(ticks, values, "o-", label=label)
        print(name, label, *(f"{value:.3f}" for value in values), flush=True)
    axes.set(title=f"{title}: BBC shuffled, K = 5", xlabel=axis, ylabel="ARI")
    axes.legend(frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    PICTURES.mkdir(exist_ok=True)
    figure.savefig(PICTURES / f"{name}.png")


if __name__ == "__main__":
    main()
