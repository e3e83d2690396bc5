"""Articles to sentences, with their offsets and lemmas. Nothing is downloaded."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sentopic.core.shards import SEGMENTS
from sentopic.core.text.boundaries import sentence_spans
from sentopic.core.text.given import given_spans
from sentopic.core.text.tokenizers import Tokenizer, Word, tokenizer

_SCHEMA = SEGMENTS.schema.append(pa.field("language", pa.string()))


def segment(articles: Iterable[Mapping[str, Any]]) -> pa.Table:
    """The `SEGMENTS` of clean articles, from their doc_id, text, sentence_lengths and language, which they keep."""
    tokenizer_of = cache(tokenizer)  # a key means something only to the one that gave it
    rows, keys, owners = [], [], []
    for article in articles:
        text, lengths, language = article["text"], article["sentence_lengths"], article["language"]
        tokens = tokenizer_of(language)(text)
        spans = sentence_spans(text, tokens.proposals) if lengths is None else given_spans(lengths)
        rows += [
            (article["doc_id"], index, start, end, text[start:end], language)
            for index, (start, end) in enumerate(spans)
        ]
        keys += [tokens.keys[first:last] for first, last in tokens.offsets.searchsorted(spans).tolist()]
        owners += [tokenizer_of(language)] * len(spans)
    if not rows:
        return _SCHEMA.empty_table()
    *columns, languages = zip(*rows, strict=True)
    return pa.table([*columns, *_words(keys, owners), languages], schema=_SCHEMA)


def _words(keys: list[NDArray[np.uint64]], owners: list[Tokenizer]) -> list[pa.ListArray]:
    """The lemmas and the forms of each sentence. Each distinct token is looked up once."""
    sizes = [len(own) for own in keys]
    numbers = {owner: number for number, owner in enumerate(dict.fromkeys(owners))}
    all_keys, owner_of = np.concatenate(keys), np.repeat([numbers[owner] for owner in owners], sizes)
    places = np.empty(len(all_keys), np.int64)
    words: list[Word] = []
    for owner, number in numbers.items():
        distinct = pa.array(all_keys[owner_of == number]).dictionary_encode()
        places[owner_of == number] = distinct.indices.to_numpy() + len(words)
        words += map(owner.word, distinct.dictionary.to_pylist())
    starts = pa.array(np.cumsum([0, *sizes]), pa.int32())
    return [
        pa.ListArray.from_arrays(starts, pa.array([word[part] for word in words], pa.string()).take(places))
        for part in range(2)
    ]
