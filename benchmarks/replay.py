"""News replayed night by night through the flow: do topics last, are new ones found, and are trends flat?"""

import shutil
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

import sentopic
from sentopic import Results

from corpora import read_corpus
from rehearsal import Articles, Rehearsal, dealt, on_day, rehearsal
from trends import flat_trends
from trials import argument_parser, print_header, print_row

N_NIGHTS = 30
FIXED_ARTICLES = 300


def main() -> None:
    parts = {"bbc": bbc_nights, "reuters": reuters_days, "births": births, "trends": flat_trends}
    parser = argument_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--seeds", type=int, default=3, help="how many ways BBC is dealt into nights")
    parser.add_argument("--plot", type=Path, help="where to save the picture of the trends")
    options = parser.parse_args()
    with rehearsal(options.cache) as stage:
        for name in options.parts:
            parts[name](stage, options)
            print()


def bbc_nights(stage: Rehearsal, options: Namespace) -> None:
    _header()
    for topics in (5, "auto"):
        for seed in range(options.seeds):
            articles = dealt(options.data, seed)
            nights = [articles[:50], *(articles[50 + night :: N_NIGHTS] for night in range(N_NIGHTS))]
            _replay(stage, f"BBC, deal {seed}", [on_day(night, day) for day, night in enumerate(nights)], topics)


def reuters_days(stage: Rehearsal, options: Namespace) -> None:
    _header()
    articles = sorted(read_corpus(options.data, "reuters"), key=lambda article: article["date"])
    nights = [list(own) for _, own in groupby(articles, key=lambda article: article["date"][:10])]
    for topics in (20, "auto"):
        _replay(stage, "Reuters", nights, topics)


def births(stage: Rehearsal, options: Namespace) -> None:
    """Four nights of the known classes, and then one with 40 articles of the withheld class."""
    print_header("Withheld", "`--topics`", "Births on 4 nights before", "Births that night", "Share taken", "Label")
    articles = dealt(options.data, seed=0)
    for topics in (4, "auto"):
        for withheld in sorted({article["label"] for article in articles}):
            known = [article for article in articles if article["label"] != withheld]
            new = [article for article in articles if article["label"] == withheld][:40]
            store, start = stage.new_store(), len(known) - 4 * 100 - 160
            stage.night(store, on_day(known[:start], 0), topics=topics)
            quiet = [stage.night(store, on_day(known[start + n : -160 : 4], 1 + n)).new_topics for n in range(4)]
            born = stage.night(store, on_day(known[-160:] + new, 5)).new_topics
            labels, topic_ids = _published(store)
            counts = Counter(topic_ids[labels == withheld].tolist())
            best = max(born, key=counts.__getitem__, default=-1)
            share = f"{counts[best] / counts.total():.2f}"
            print_row(withheld, topics, sum(map(len, quiet)), len(born), share, born.get(best, ""))


def _header() -> None:
    print_header(
        *("Replay", "`--topics`", "Nights with a birth", "Not promoted", "Same id: least, median", "Topics; fresh"),
        *("ARI as published; relabelled; fresh", "AMI relabelled; fresh"),
    )


def _replay(stage: Rehearsal, name: str, nights: Sequence[Articles], topics: int | str) -> None:
    store, everything = stage.new_store(), [article for night in nights for article in night]
    stage.night(store, nights[0], topics=topics)
    n_stored, same, n_birth_nights, n_refused = len(nights[0]), [], 0, 0
    for night in nights[1:]:
        before, summary = Results(store), stage.night(store, night)
        if summary.new_topics:
            n_birth_nights += 1
        else:
            old = [article["text"] for article in everything[: min(n_stored, FIXED_ARTICLES)]]
            one, other = (results.model().transform(old)["topic_id"].to_numpy() for results in (before, Results(store)))
            same.append((one == other).mean())
        n_refused += bool(summary.verdict and not summary.verdict.promotes)
        n_stored += len(night)

    as_published = _published(store)
    sentopic.relabel(store)
    stage.night(fresh := stage.new_store(), everything, topics=topics)
    results = as_published, _published(store), _published(fresh)
    print_row(
        *(name, topics, f"{n_birth_nights} of {len(nights) - 1}", n_refused, f"{min(same):.3f}, {np.median(same):.3f}"),
        "; ".join(str(len(set(topic_ids))) for _, topic_ids in results[1:]),
        "; ".join(f"{adjusted_rand_score(*result):.3f}" for result in results),
        "; ".join(f"{adjusted_mutual_info_score(*result):.3f}" for result in results[1:]),
    )
    shutil.rmtree(store)


def _published(store: Path) -> tuple[np.ndarray, np.ndarray]:
    """The class and the topic of each sentence that has a class."""
    query = "SELECT metadata ->> 'label' AS label, topic_id FROM sentences JOIN documents USING (doc_id)"
    rows = Results(store).sql(query).drop_null()
    return np.array(rows["label"].to_pylist()), rows["topic_id"].to_numpy()


if __name__ == "__main__":
    main()
