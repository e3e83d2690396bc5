"""The paper's comparison of topic models on BBC News, with the default added, and the same on other corpora.

It takes about half an hour on 2 cores, after as long for encoding.
"""

from itertools import chain

from sentopic.core.model.catalogue import KINDS

from quality import STANDARD, Row, run
from trials import MINILM, argument_parser, print_header, print_row, summary

PUBLISHED = {  # ARI on BBC by K
    "sentence-etm-paper": {2: 0.76, 3: 0.69, 5: 0.63},
    "sentence-lda": {2: 0.52, 3: 0.58, 5: 0.54},
    "senlda": {2: 0.52, 3: 0.43, 5: 0.46},
    "senclu": {2: 0.26, 3: 0.25, 5: 0.23},
    "bertopic": {2: 0.00, 3: 0.01, 5: 0.08},
}
PARTS = {
    "paper": STANDARD[:3],
    "others": [
        Row("bbc", "natural", MINILM, 5),
        Row("bbc", "buried", MINILM, 5),
        Row("reuters", "shuffled", MINILM, 6),
        Row("reuters", "natural", MINILM, 6),
    ],
}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--models", nargs="+", choices=KINDS, default=list(KINDS))
    parser.set_defaults(language="en")
    options = parser.parse_args()

    plain = ["AMI", "Inherited", "Recall", "Outliers", "NPMI", "Diversity"]
    print_header("Corpus", "Classes", "Model", "K", "Published ARI", "ARI", *plain)
    for row in chain.from_iterable(PARTS[part] for part in options.parts):
        is_the_papers = row in PARTS["paper"]
        for model in options.models:
            for is_auto in [False, True] if KINDS[model].clusters_by_density and is_the_papers else [False]:
                results = list(run(row, model, options, n_seeds=1, is_auto=is_auto))
                published = PUBLISHED.get(model, {}).get(row.n_classes) if is_the_papers else None
                print_row(
                    f"{row.collection} {row.construction}",
                    row.n_classes,
                    model + " (auto)" * is_auto,
                    summary(results, "K", digits=0),
                    "" if published is None else published,
                    summary(results, "ARI", deviation=True),
                    *(summary(results, measure) for measure in plain),
                )


if __name__ == "__main__":
    main()
