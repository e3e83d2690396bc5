"""A first fit and a night's update on each device of this machine. Needs no spaCy, and so runs on a bare GPU one."""

import re
import statistics
import time
from collections.abc import Callable
from functools import partial
from unittest.mock import patch

import pyarrow as pa
import torch
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.metrics import adjusted_mutual_info_score

from sentopic.core.encoding.encoder import load_encoder
from sentopic.core.encoding.identity import ENGLISH_ENCODER, identify_encoder
from sentopic.core.encoding.storage import quantise
from sentopic.core.shards import EncodedShard
from sentopic.core.topics.memory import first_memory
from sentopic.core.topics.recipe import Recipe
from sentopic.core.topics.train import train
from sentopic.core.topics.update import update

from corpora import argument_parser, plain_sentences, read_corpus

NIGHT, ROUNDS = 500, 3


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--corpus", default="reuters")
    parser.add_argument("--topics", type=int, nargs="+", default=[20, 100])
    options = parser.parse_args()
    articles = list(enumerate(read_corpus(options.data, options.corpus)))
    stored, night = shard(articles[:-NIGHT]), shard(articles[-NIGHT:])
    labelled = stored.read().filter(stored.read()["label"].is_valid())

    print(f"{options.corpus}, {stored.n_sentences:,} sentences, {torch.get_num_threads()} threads")
    for n_topics in options.topics:
        recipe = Recipe(name="sentence-etm", n_topics=n_topics, seed=0, language="en", encoder=None)
        for device in ["cpu", *["cuda"] * torch.cuda.is_available()]:
            with patch("sentopic.core.topics.train.best_device", partial(torch.device, device)):
                fitting, (model, _, _, trained_on) = timed(partial(train, [stored], recipe))
                memory = first_memory(model, trained_on, [stored])
                updating, _ = timed(partial(update, model, memory, [stored], [night]))
            score = adjusted_mutual_info_score(labelled["label"].to_pylist(), model.rows(labelled)[0])
            print(f"{n_topics:4} topics on {device:4}: fit {fitting:5.1f} s, night {updating:4.1f} s, AMI {score:.3f}")


def shard(articles: list[tuple[int, dict]]) -> EncodedShard:
    sentences = pa.Table.from_pylist([
        {"doc_id": str(number), "sentence_index": index, "text": text, "language": "en", "label": article.get("label")}
        | dict.fromkeys(["lemmas", "forms"], content_words(text))
        for number, article in articles
        for index, text in enumerate(plain_sentences(article["text"]))
    ])  # fmt: skip
    vectors = load_encoder(identify_encoder(ENGLISH_ENCODER)).encode(sentences["text"].to_pylist())
    sentences = sentences.append_column("embedding", quantise(vectors)["embedding"])
    return EncodedShard(len(sentences), lambda: sentences)


def content_words(text: str) -> list[str | None]:
    words = re.findall(r"\w+", text.lower())
    return [word if word.isalpha() and len(word) > 2 and word not in ENGLISH_STOP_WORDS else None for word in words]


def timed(work: Callable[[], tuple]) -> tuple[float, tuple]:
    """The median. Each result is on the CPU in part, so a GPU has finished by then."""
    seconds = []
    for _ in range(ROUNDS):
        started = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds), result


if __name__ == "__main__":
    main()
