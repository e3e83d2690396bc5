"""Articles for the reader, cut into their sentences."""

import re
from collections.abc import Iterator, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentopic.core.report.room import Row, clipped

LONGEST_ARTICLE = 20_000  # characters
_MOST_SENTENCES = 400
_WEB_ADDRESS = re.compile(r"https?://\S{1,1000}", re.IGNORECASE)
_BYTES_PER_ARTICLE, _BYTES_PER_SENTENCE = 200, 14  # beside the text


def drawn_articles(documents: pa.Table, sentences: pa.Table, ranks: Mapping[str, int], room: float) -> list[Row]:
    """About `room` bytes of a shard's originals: those with `ranks`, and then others by lot."""
    originals = documents.filter(documents["duplicate_of"].is_null())
    doc_ids = originals["doc_id"].to_pylist()
    order = sorted(range(len(doc_ids)), key=lambda row: precedence(doc_ids[row], ranks))
    sizes = pc.binary_length(originals["text"]).to_numpy() + _BYTES_PER_SENTENCE * originals["n_sentences"].to_numpy()
    sizes = sizes.clip(max=LONGEST_ARTICLE)[order] + _BYTES_PER_ARTICLE
    drawn = originals.take(pa.array(order[: np.searchsorted(np.cumsum(sizes), room) + 1], pa.int64()))
    return list(cut_articles(drawn, sentences.filter(pc.field("sentence_index") < _MOST_SENTENCES), LONGEST_ARTICLE))


def precedence(doc_id: str, ranks: Mapping[str, int]) -> tuple[int, str]:
    """A `doc_id` is a hash, and so serves as a lot that stays the same from night to night."""
    return ranks.get(doc_id, len(ranks)), doc_id


def cut_articles(documents: pa.Table, sentences: pa.Table, most: int | None = None) -> Iterator[Row]:
    """Each sentence is [the space before it, its text, its topic or None for boilerplate, the probability in %].

    The text is cut here, since offsets count code points and JavaScript's strings do not.
    """
    own: dict[str, list[Row]] = {doc_id: [] for doc_id in documents["doc_id"].to_pylist()}
    wanted = sentences.drop_columns("text").filter(pc.is_in(sentences["doc_id"], documents["doc_id"]))
    for sentence in wanted.sort_by("sentence_index").to_pylist():
        own[sentence["doc_id"]].append(sentence)
    for document in documents.to_pylist():
        text, parts, end = document["text"][:most], list[list[object]](), 0
        for sentence in own[document["doc_id"]]:
            if parts and sentence["char_end"] > len(text):
                break
            start, topic_id = sentence["char_start"], None if sentence["is_boilerplate"] else sentence["topic_id"]
            space, end = text[end:start], sentence["char_end"]
            parts.append([space, text[start:end], topic_id, round(100 * sentence["probability"])])
        yield {
            "doc_id": document["doc_id"],
            "title": clipped(document["title"]),
            "outlet": clipped(document["outlet"]),
            "day": document["published_at"] and document["published_at"].date(),
            "url": document["url"] if _WEB_ADDRESS.fullmatch(document["url"] or "") else None,
            "is_cut": len(parts) < document["n_sentences"] or end > len(text),
            "sentences": parts,
        }
