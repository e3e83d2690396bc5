"""Guided topics against the classes that their one-line descriptions stand for."""

import numpy as np

from sentopic.core.shards import EncodedShard
from sentopic.core.text.clean import clean_text
from sentopic.core.text.segment import segment
from sentopic.core.topics.guiding import with_guides_encoded
from sentopic.core.topics.recipe import Recipe
from sentopic.core.topics.train import train

from corpora import read_corpus
from trials import MINILM, argument_parser, embeddings

BBC = {
    "business": "Business: companies, markets, profits and the economy",
    "entertainment": "Entertainment: films, music, television and celebrities",
    "politics": "Politics: government, parliament, parties and elections",
    "sport": "Sport: football, rugby, tennis and athletics",
    "tech": "Technology: computers, the internet, phones and gadgets",
}
REUTERS = {
    "acq": "Takeovers: mergers and acquisitions",
    "cocoa": "Cocoa: cocoa beans, buffer stock",
    "crude": "Oil: crude, barrels, OPEC",
    "ship": "Shipping: ships, ports, tankers",
    "sugar": "Sugar: sugar cane and beet",
    "no class": "Football: goals, matches, strikers",
    "none either": "Astronomy: planets, telescopes and galaxies",
}
FRESH = {  # these played no part in choosing the thresholds
    "gold": "Gold: bullion, ounces and gold mines",
    "interest": "Interest rates: prime rate, discount rate",
    "jobs": "Jobs: unemployment figures",
    "trade": "Trade: tariffs, protectionism, trade deficit",
    "rubber": "Rubber: natural rubber",
    "no class": "Gardening: lawns and flowers",
    "none either": "Opera: singers and composers",
}


def main() -> None:
    options = argument_parser(__doc__).parse_args()
    cache = embeddings(options.cache, MINILM)
    print("| Corpus | `--topics` | Topics | Guide | Precision | Recall |\n|---|---|--:|---|--:|--:|")
    for corpus, cases in [("bbc", [(BBC, 5), (BBC, 8), (BBC, None)]), ("reuters", [(REUTERS, None), (FRESH, None)])]:
        articles = list({article["text"]: article for article in read_corpus(options.data, corpus)}.values())
        sentences = cache.embedded(segment(
            {"doc_id": str(n), "text": clean_text(article["text"])[0], "sentence_lengths": None, "language": "en"}
            for n, article in enumerate(articles)
        ))  # fmt: skip
        classes = np.array([articles[int(n)].get("label") or "" for n in sentences["doc_id"].to_pylist()])
        for lines, n_topics in cases:
            guides = {name: [text] for name, text in (line.split(": ") for line in lines.values())}
            recipe = Recipe(
                name="sentence-etm", n_topics=n_topics, seed=0, language="en", encoder=cache.encoder, guides=guides
            )
            model = train([EncodedShard(len(sentences), sentences.slice)], with_guides_encoded(recipe)).topic_model
            topics = model.registry.topics
            guide_of = np.array([topic.guide or "" for topic in topics])[model.assign(sentences)["topic_id"]]
            for label, name in zip(lines, guides, strict=True):
                taken = classes[(guide_of == name) & (classes != "")]
                scores = (
                    f"{np.mean(taken == label):.2f} | {(taken == label).sum() / max((classes == label).sum(), 1):.2f}"
                    if len(taken)
                    else "waits |"
                )
                print(f"| {corpus} | {n_topics or 'auto'} | {len(topics)} | {name} | {scores} |", flush=True)


if __name__ == "__main__":
    main()
