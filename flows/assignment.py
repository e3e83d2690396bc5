"""New files labelled by a store's model, in this process: no Prefect, no Dask, and the store is only read."""

import logging
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sentopic.core.encoding.coverage import Coverage
from sentopic.core.encoding.storage import quantise
from sentopic.core.errors import SentopicError, StorageFailure
from sentopic.core.records.archive import Outcome, read_source
from sentopic.core.records.article import Article
from sentopic.core.records.formats import ENDINGS
from sentopic.core.records.record import BadRecord
from sentopic.core.shards import ARTICLES
from sentopic.core.tables import SENTENCES, TOPICS
from sentopic.core.text.language import language_code
from sentopic.flows.launch import absolute_sources, validated
from sentopic.infra.environment import disable_telemetry
from sentopic.infra.fetching import fetched
from sentopic.infra.ledger import Reading, readings_due
from sentopic.infra.selection import for_questions
from sentopic.infra.settings import DEFAULTS, READING
from sentopic.infra.snapshot import Snapshot
from sentopic.infra.sources import list_sources

Location = str | PathLike[str]

_ORIGIN = ["source_file", "record", "source_id"]
SCHEMA = pa.schema([
    *map(ARTICLES.schema.field, _ORIGIN),
    *(field for field in SENTENCES.schema if field.name != "doc_id"),
    TOPICS.schema.field("label"),
])  # fmt: skip
_CHARACTERS_AT_ONCE = 1_000_000


def assign(sources: Location | Iterable[Location], store: Location, **settings: Any) -> pa.Table:
    """What `sentopic assign` does: a row for each sentence of `sources`. `settings` say how to read them."""
    return pa.concat_tables([SCHEMA.empty_table(), *_parts(sources, store, **settings)])


def assign_to_file(out: Location, sources: Location | Iterable[Location], store: Location, **settings: Any) -> int:
    """The same as Parquet, in bounded memory, whole or not at all. Returns the number of sentences."""
    target, n_sentences = Path(out).absolute(), 0
    if target.suffix != ".parquet" or not target.parent.is_dir() or target.exists():  # it might be a source
        raise SentopicError("--out needs a new file in an existing folder, ending in .parquet. For CSV, use --format.")
    with tempfile.TemporaryDirectory(prefix=".", dir=target.parent) as folder:
        with pq.ParquetWriter(draft := Path(folder, target.name), SCHEMA, compression="zstd") as writer:
            for part in _parts(sources, store, **settings):
                writer.write_table(part)
                n_sentences += len(part)
        draft.replace(target)
    return n_sentences


def _parts(sources: Location | Iterable[Location], store: Location, **settings: Any) -> Iterator[pa.Table]:
    disable_telemetry()
    if others := settings.keys() - READING:
        raise SentopicError(f"There is no setting {min(others)} here; there are {', '.join(sorted(READING))}.")
    given, snapshot = validated(settings), for_questions(Snapshot.of(store))
    if given.language:
        given = given.model_copy(update={"language": language_code(given.language)})
    manifest, (files, other_formats) = snapshot.manifest, list_sources(absolute_sources(sources), snapshot.store)
    if not files:
        raise SentopicError(f"There is no file to read. Sources end in {ENDINGS}.")
    if other_formats:
        _warn(f"Passing over files in other formats: {len(other_formats):,}, such as {other_formats[0]}")
    assert manifest.coverage
    readings = list(readings_due(files, None, None, given, given.over(manifest.settings.over(DEFAULTS))))

    from sentopic.core.encoding.encoder import faithful_encoder  # a mistake above should not wait for these
    from sentopic.core.text.segment import segment
    from sentopic.infra.models import load_model

    model = load_model(snapshot.store, manifest.model)
    labels = model.registry.topics_table()["label"]
    for articles in _batches(_articles(readings, manifest.coverage)):
        sentences = segment(article | {"doc_id": str(number)} for number, article in enumerate(articles))
        embeddings = quantise(faithful_encoder(manifest.encoding).encode(sentences["text"].to_pylist()))["embedding"]
        sentences = model.assign(sentences.append_column("embedding", embeddings))
        origins = pa.Table.from_pylist(articles, pa.schema(map(SCHEMA.field, _ORIGIN)))
        origins = origins.take(pc.cast(sentences["doc_id"], pa.int64()))
        columns = {name: table[name] for table in (sentences, origins) for name in table.column_names}
        columns |= {"label": labels.take(columns["topic_id"]), "model_version": [manifest.model.version] * len(origins)}
        yield pa.table(columns).select(SCHEMA.names).cast(SCHEMA)


def _articles(readings: list[Reading], coverage: Coverage) -> Iterator[Article]:
    """What a run would put in `rejects` is told at the end, and a file that cannot be read is an error."""
    rejects, firsts = Counter[str](), dict[str, str]()
    for reading, file in zip(readings, fetched([reading.file for reading in readings]), strict=True):
        try:
            for address, found in read_source(file, reading.options):
                if isinstance(found, Outcome):
                    if found.problem:
                        raise SentopicError(f"Cannot read {address}: {found.problem}.")
                    continue
                if isinstance(found, dict):
                    language = found["language"] or coverage.main
                    if not coverage.languages or language in coverage.languages:
                        yield found | {"language": language}
                        continue
                    found = BadRecord(found["record"], Coverage.REMEDY.format(language))
                rejects[found.reason] += 1
                firsts.setdefault(found.reason, f"record {found.number:,} of {address}")
        except StorageFailure as failure:
            raise SentopicError(f"Cannot read {file.address}: its storage failed ({failure}).") from failure
    for reason, count in rejects.most_common():
        _warn(f"Records left out: {count:,}, such as {firsts[reason]}: {reason}.")


def _batches(articles: Iterable[Article]) -> Iterator[list[Article]]:
    batch, size = list[Article](), 0
    for article in articles:
        batch.append(article)
        if (size := size + len(article["text"])) >= _CHARACTERS_AT_ONCE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _warn(message: str) -> None:
    logging.getLogger("sentopic").warning(message)
