"""Topic quality on corpora with known classes: the default model beside the paper's preset and the paper's figures.

Without --collection it runs the standard rows. The first run encodes for about 25 minutes on 2 cores.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sentopic.core.model.catalogue import ModelName

from labelled import CONSTRUCTIONS
from trials import (
    MINILM,
    MPNET,
    N_CORPORA,
    N_SEEDS,
    argument_parser,
    collection,
    embeddings,
    print_header,
    print_row,
    summary,
    trials,
)


@dataclass(frozen=True)
class Row:
    collection: str
    construction: str
    encoder: str
    n_classes: int | None  # the largest ones, unless `subsets` names them
    published: float | None = None  # the paper's ARI
    subsets: tuple[str, ...] = ()  # one for each corpus, as the endings of its classes' names


# fmt: off
STANDARD = [
    Row("bbc", "shuffled", MPNET, 2, 0.76, ("entertainment politics", "business entertainment", "politics tech")),
    Row("bbc", "shuffled", MPNET, 3, 0.69,
        ("entertainment politics tech", "business entertainment tech", "entertainment sport tech")),
    Row("bbc", "shuffled", MPNET, 5, 0.63),
    Row("20ng", "shuffled", MPNET, 2, 0.56, ("motorcycles crypt", "forsale crypt", "atheism autos")),
    Row("20ng", "shuffled", MPNET, 3, 0.46,
        ("autos crypt religion.misc", "atheism mac.hardware autos", "motorcycles christian mideast")),
    Row("20ng", "shuffled", MPNET, 9, 0.27),
    Row("wiki", "shuffled", MPNET, 9),
    *(Row("bbc", construction, MINILM, 5) for construction in CONSTRUCTIONS),
]
# fmt: on
PRESETS: tuple[ModelName, ...] = "sentence-etm", "sentence-etm-paper"


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--collection", help="build all four corpora from DATA/COLLECTION.jsonl.gz instead")
    parser.add_argument("--classes", type=int, help="with --collection: keep this many of the largest classes")
    parser.add_argument("--encoder", default=MINILM, help="with --collection")
    parser.add_argument("--language", default="en", help="with --collection")
    options = parser.parse_args()
    own = [Row(options.collection, construction, options.encoder, options.classes) for construction in CONSTRUCTIONS]

    plain = ["Recall", "ECE", "NPMI", "Diversity"]
    print_header("Corpus", "K", "Encoder", "Model", "Published ARI", "ARI", "AMI", *plain, "Seconds")
    for row in own if options.collection else STANDARD:
        for model in PRESETS:
            results = list(run(row, model, options))
            print_row(
                f"{row.collection} {row.construction}",
                summary(results, "K", digits=0),
                row.encoder,
                model,
                row.published or "",
                *(summary(results, measure, deviation=True) for measure in ("ARI", "AMI")),
                *(summary(results, measure) for measure in plain),
                summary(results, "Seconds", digits=1),
            )


def run(
    row: Row, model: ModelName, options: argparse.Namespace, n_seeds: int = N_SEEDS, is_auto: bool = False
) -> Iterator[dict[str, float]]:
    source = collection(options.data, row.collection, options.language)
    for number in range(N_CORPORA):
        endings = row.subsets[number].split() if row.subsets else source.classes[: row.n_classes]
        classes = [min((name for name in source.classes if name.endswith(end)), key=len) for end in endings]
        corpus = CONSTRUCTIONS[row.construction](source, classes, np.random.default_rng(number))
        embedded = corpus.embedded(embeddings(options.cache, row.encoder))
        yield from trials(source, embedded, None if is_auto else len(classes), model, range(n_seeds))


if __name__ == "__main__":
    main()
