"""Articles to sentences, with their offsets and lemmas. Nothing is downloaded."""

from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa

from sentopic.core.shards import SEGMENTS
from sentopic.core.text.boundaries import sentence_spans
from sentopic.core.text.given import given_spans
from sentopic.core.text.tokenizers import tokenizer


def segment(articles: Iterable[Mapping[str, Any]]) -> pa.Table:
    """The `SEGMENTS` of clean articles, from their doc_id, text, sentence_lengths and language."""
    rows = []
    for article in articles:
        text, lengths = article["text"], article["sentence_lengths"]
        tokens = tokenizer(article["language"])(text)
        spans = sentence_spans(text, tokens.proposals) if lengths is None else given_spans(lengths)
        lemmas, forms = zip(*tokens.words, strict=True) if tokens.words else ((), ())
        rows += [
            (article["doc_id"], index, start, end, text[start:end], lemmas[first:last], forms[first:last])
            for index, ((start, end), (first, last)) in enumerate(
                zip(spans, tokens.offsets.searchsorted(spans).tolist(), strict=True)
            )
        ]
    if not rows:
        return SEGMENTS.schema.empty_table()
    return pa.table(list(zip(*rows, strict=True)), schema=SEGMENTS.schema)
