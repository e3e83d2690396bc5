"""A store of an earlier format version, to the current one. Nothing is encoded, and no published value changes."""

import json
from datetime import datetime
from typing import NoReturn

from sentopic.core.encoding.coverage import Coverage
from sentopic.core.recency import DATING_COLUMNS, Latest
from sentopic.core.records.column_names import fit_of
from sentopic.core.records.dates import parse_date
from sentopic.core.records.similarity import sketch
from sentopic.core.shards import ARTICLES
from sentopic.core.tables import RUNS, SOURCE_FILES
from sentopic.core.text.clean import clean_text
from sentopic.infra.database import connect, create_view
from sentopic.infra.manifest import Manifest, Shard, StoredFile
from sentopic.infra.store import Store, to_parquet
from sentopic.tasks.base import stage_task
from sentopic.tasks.survey import stored_languages


@stage_task
def upgrade_shard(store: Store, shard: Shard, ledger: list[StoredFile]) -> Shard:
    """To version 3: its articles gain what finds their corrections and near-copies."""
    articles = store.read(shard.files[ARTICLES.name])
    with connect(store) as database:
        create_view(database, "ledger", SOURCE_FILES, store, ledger)
        database.register("articles", articles.select(["source_file"]))
        query = "SELECT source_file, min(modified_at) FROM ledger SEMI JOIN articles USING (source_file) GROUP BY 1"
        file_times = dict(zip(*database.sql(query).to_arrow_table().to_pydict().values(), strict=True))
    rows = [
        article
        | {
            "updated_at": _update_time(json.loads(article["metadata"])),
            "file_time": file_times[article["source_file"]],
            "sketch": sketch(clean_text(article["text"])[0]),
            "copy_of": article["duplicate_of"],
        }
        for article in articles.to_pylist()
    ]
    file = store.keep(ARTICLES.name, to_parquet(ARTICLES.from_rows(rows)))
    return shard.with_files({ARTICLES.name: file}, shard.n_sentences)


@stage_task
def upgrade_manifest(store: Store, base: Manifest) -> Manifest:
    """With the later columns of `runs`, and from version 3 on, the languages that the store can take."""
    rows = [run for file in base.files_of(RUNS.name) for run in store.read(file).to_pylist()]
    runs = RUNS.from_rows([{"n_corrections": 0, "n_documents_removed": 0} | run for run in rows])
    tables = base.tables | {RUNS.name: [store.keep(RUNS.name, to_parquet(runs))]}
    coverage = base.coverage or Coverage.of(base.encoder, stored_languages(store, base))
    return base.model_copy(update={"coverage": coverage, "tables": tables})


@stage_task
def date_shard(store: Store, shard: Shard) -> Shard:
    """To version 4."""
    return shard.model_copy(update={"latest": Latest.of(store.read(shard.files[ARTICLES.name], DATING_COLUMNS))})


def _update_time(metadata: dict[str, object]) -> datetime | None:
    def unknown_order() -> NoReturn:
        raise ValueError

    fits = sorted((fit, name) for name in metadata if (fit := fit_of((name,))) and fit.role == "updated")
    return next(filter(None, (parse_date(metadata[name], unknown_order) for _, name in fits)), None)
