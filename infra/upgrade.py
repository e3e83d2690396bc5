"""A store of an earlier format version, to the current one. Nothing is encoded, and no published value changes."""

import json
from collections.abc import Callable
from datetime import datetime
from typing import Any, NoReturn

from sentopic.core.digest import digest
from sentopic.core.encoding.coverage import Coverage
from sentopic.core.recency import DATING_COLUMNS, Latest
from sentopic.core.records.column_names import fit_of
from sentopic.core.records.dates import parse_date
from sentopic.core.records.similarity import sketch
from sentopic.core.shards import ARTICLES, EMBEDDINGS
from sentopic.core.tables import RUNS, SENTENCES, SOURCE_FILES
from sentopic.core.text.clean import clean_text
from sentopic.infra.database import connect, create_view
from sentopic.infra.manifest import FORMAT_VERSION, Manifest, Shard, StoredFile
from sentopic.infra.shard_files import stored_languages, with_findings
from sentopic.infra.store import Store, made_path, to_parquet

Runner = Callable[[Callable[..., Any], list[dict[str, Any]]], list[Any]]  # calls a step with each of the arguments


def upgraded(store: Store, base: Manifest, run: Runner, repacks: bool = True) -> Manifest:
    """But for the summary tables. Unless it `repacks`, embeddings stay in the form that is slower to read."""
    if base.format_version < 4:
        [base] = run(upgrade_manifest, [{"store": store, "base": base}])
    ledger = {"ledger": base.files_of(SOURCE_FILES.name)}
    steps: list[tuple[int, Callable[..., Shard], dict[str, Any]]] = [
        (3, sketch_shard, ledger),
        (4, date_shard, {}),
        (5, summarise_shard, {}),
        *[(5, repack_shard, {})] * repacks,
    ]
    for version, step, arguments in steps:
        if base.format_version < version:
            base = base.with_shards(run(step, [{"store": store, "shard": shard, **arguments} for shard in base.shards]))
    return base.model_copy(update={"format_version": FORMAT_VERSION})


def upgrade_manifest(store: Store, base: Manifest) -> Manifest:
    """With the later columns of `runs`, and from version 3 on, the languages that the store can take."""
    rows = [run for file in base.files_of(RUNS.name) for run in store.read(file).to_pylist()]
    runs = RUNS.from_rows([{"n_corrections": 0, "n_documents_removed": 0} | run for run in rows])
    tables = base.tables | {RUNS.name: [store.keep(RUNS.name, to_parquet(runs))]}
    coverage = base.coverage or Coverage.of(base.encoder, stored_languages(store, base))
    return base.model_copy(update={"coverage": coverage, "tables": tables})


def sketch_shard(store: Store, shard: Shard, ledger: list[StoredFile]) -> Shard:
    """Its articles gain what finds their corrections and near-copies."""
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
    return shard.with_files({ARTICLES.name: file})


def date_shard(store: Store, shard: Shard) -> Shard:
    return shard.model_copy(update={"latest": Latest.of(store.read(shard.files[ARTICLES.name], DATING_COLUMNS))})


def summarise_shard(store: Store, shard: Shard) -> Shard:
    return with_findings(store, shard, *(store.read(shard.files[table.name]) for table in (ARTICLES, SENTENCES)))


def repack_shard(store: Store, shard: Shard) -> Shard:
    if not (file := shard.files.get(EMBEDDINGS)):
        return shard
    return shard.with_files({EMBEDDINGS: store.make(EMBEDDINGS, _repacking_key(file), lambda: store.read(file))})


def repacked_paths(shard: Shard) -> set[str]:
    """Where an upgrade leaves a copy of its embeddings, which no manifest names if the same run trims the shard."""
    file = shard.files.get(EMBEDDINGS)
    return {made_path(EMBEDDINGS, _repacking_key(file))} if file else set()


def _repacking_key(file: StoredFile) -> str:
    return digest(file.path)


def _update_time(metadata: dict[str, object]) -> datetime | None:
    def unknown_order() -> NoReturn:
        raise ValueError

    fits = sorted((fit, name) for name in metadata if (fit := fit_of((name,))) and fit.role == "updated")
    return next(filter(None, (parse_date(metadata[name], unknown_order) for _, name in fits)), None)
