"""Sentence boundaries against gold ones, beside spaCy's bare sentencizer."""

from collections.abc import Callable

import spacy

from sentopic.core.text.segment import segment

from corpora import argument_parser, read_corpus

Starts = set[tuple[int, int]]  # (document, offset) of every sentence but a document's first


def ours(texts: list[str]) -> Starts:
    articles = [
        {"doc_id": str(number), "text": text, "sentence_lengths": None, "language": "en"}
        for number, text in enumerate(texts)
    ]
    rows = segment(articles).select(["doc_id", "sentence_index", "char_start"]).to_pylist()
    return {(int(row["doc_id"]), row["char_start"]) for row in rows if row["sentence_index"]}


def sentencizer(texts: list[str]) -> Starts:
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    return {
        (number, sentence.end_char - len(sentence.text.lstrip()))
        for number, document in enumerate(nlp.pipe(texts))
        for sentence in list(document.sents)[1:]
    }


def gold(documents: list[dict]) -> Starts:
    starts = set()
    for number, document in enumerate(documents):
        offset = 0
        for index, sentence in enumerate(document["sentences"]):
            offset = document["text"].index(sentence, offset)
            if index:
                starts.add((number, offset))
            offset += len(sentence)
    return starts


def main() -> None:
    data = argument_parser(__doc__).parse_args().data
    documents = read_corpus(data, "sentences_en_ewt")
    expected = gold(documents)
    splitters: dict[str, Callable[[list[str]], Starts]] = {"sentopic": ours, "sentencizer": sentencizer}
    for name, split in splitters.items():
        found = split([document["text"] for document in documents])
        right = len(found & expected)
        print(
            f"{name:22} F1 {2 * right / (len(found) + len(expected)):.3f}, precision {right / len(found):.3f}, "
            f"recall {right / len(expected):.3f}"
        )


if __name__ == "__main__":
    main()
