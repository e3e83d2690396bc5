"""sentopic's encoding loop beside SentenceTransformer.encode at its defaults, on distinct sentences."""

import random
import statistics
import time

import numpy as np
import torch
from sentence_transformers import SentenceTransformer

from sentopic.core.encoding.encoder import Encoder
from sentopic.core.encoding.identity import ENGLISH_ENCODER
from sentopic.core.encoding.storage import as_matrix, quantise

from corpora import argument_parser, plain_sentences, read_corpus

ROUNDS = 3


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--corpus", default="reuters")
    parser.add_argument("--encoder", default=ENGLISH_ENCODER)
    parser.add_argument("--sentences", type=int, default=3000, help="per round")
    parser.add_argument("--float32", action="store_true", help="as on a processor without half precision")
    options = parser.parse_args()

    texts = (row["text"] for row in read_corpus(options.data, options.corpus))
    distinct = sorted({sentence for text in texts for sentence in plain_sentences(text)})
    sentences = random.Random(0).sample(distinct, ROUNDS * options.sentences)
    model = SentenceTransformer(options.encoder)
    encoder = Encoder(model, torch.float32 if options.float32 else None)
    for encode in (model.encode, encoder.encode):
        encode(distinct[:32])

    theirs, ours, cosines, stored_cosines = [], [], [], []
    for number in range(ROUNDS):  # in turns, on sentences that neither has seen
        results = []
        for encode, rates in ((model.encode, theirs), (encoder.encode, ours)):
            started = time.perf_counter()
            results.append(encode(sentences[number::ROUNDS]))
            rates.append(options.sentences / (time.perf_counter() - started))
        cosines.append(least_cosine(*results))
        stored_cosines.append(least_cosine(results[0], as_matrix(quantise(results[1])["embedding"])))

    ratios = [one / other for one, other in zip(ours, theirs, strict=True)]
    print(f"{options.encoder} on {model.device}, {torch.get_num_threads()} threads, {options.corpus}")
    print(f"SentenceTransformer.encode {statistics.median(theirs):8,.0f} sentences/s")
    print(f"sentopic, {encoder.dtype!s:16} {statistics.median(ours):8,.0f} sentences/s")
    print(f"ratio {statistics.median(ratios):.2f} (rounds: {min(ratios):.2f} to {max(ratios):.2f})")
    print(f"least cosine {min(cosines):.5f}, and {min(stored_cosines):.5f} as stored")


def least_cosine(one: np.ndarray, other: np.ndarray) -> float:
    return float(torch.cosine_similarity(torch.tensor(one), torch.tensor(other).float()).min())


if __name__ == "__main__":
    main()
