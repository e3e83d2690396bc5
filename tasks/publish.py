"""The summary tables, and the commit that makes a run visible."""

from dataclasses import asdict, dataclass
from datetime import UTC, datetime

import pyarrow as pa

from sentopic.core.encoding.coverage import Coverage
from sentopic.core.encoding.identity import EncoderId
from sentopic.core.shards import COUNTS
from sentopic.core.tables import RUNS, TOPIC_EVENTS, TOPIC_TRENDS, TOPIC_WORDS, TOPICS
from sentopic.core.topics import tabulate
from sentopic.core.topics.registry import Event
from sentopic.infra.database import connect, create_view
from sentopic.infra.manifest import Manifest, Shard, StoredModel
from sentopic.infra.mirror import withdraw_mirror
from sentopic.infra.settings import Settings
from sentopic.infra.store import Store, to_parquet
from sentopic.tasks.base import stage_task
from sentopic.tasks.resolve import ResolveReceipt


@dataclass(frozen=True)
class Publication:
    run_id: str
    settings: Settings
    encoder: EncoderId
    coverage: Coverage
    model: StoredModel
    shards: list[Shard]  # all that are live after this run
    resolved: ResolveReceipt
    events: list[Event]
    n_sentences_encoded: int
    mlflow_run_id: str | None


@stage_task
def publish_run(store: Store, base: Manifest | None, run: Publication) -> Manifest:
    with connect(store) as database:
        create_view(database, "counts", COUNTS, store, [shard.files[COUNTS.name] for shard in run.shards])
        counts = tabulate.sum_counts(database)
    registry = run.model.registry.with_sizes(tabulate.topic_sizes(counts))
    replaced = {
        TOPICS.name: registry.topics_table(),
        TOPIC_WORDS.name: registry.words_table(),
        TOPIC_TRENDS.name: tabulate.topic_trends(counts, registry.row_ids),
    }
    appended = {
        **{name: store.read(file) for name, file in run.resolved.appended.items()},
        TOPIC_EVENTS.name: TOPIC_EVENTS.from_rows([{"run_id": run.run_id, **dict(event)} for event in run.events]),
        RUNS.name: _runs_row(run),
    }

    tables = {name: [store.keep(name, to_parquet(rows))] for name, rows in replaced.items()}
    for name, rows in appended.items():
        tables[name] = list(base.files_of(name)) if base else []
        if len(rows) or not tables[name]:  # an empty table still needs a file to give it its columns
            tables[name].append(store.keep(name, to_parquet(rows)))
    withdraw_mirror(store)
    return store.commit(
        Manifest(
            number=base.number + 1 if base else 1,
            run_id=run.run_id,
            settings=run.settings,
            encoder=run.encoder,
            coverage=run.coverage,
            model=run.model.model_copy(update={"registry": registry}),
            shards=run.shards,
            tables=tables,
        )
    )


def _runs_row(run: Publication) -> pa.Table:
    row = {
        "run_id": run.run_id,
        "finished_at": datetime.now(UTC),
        "n_sentences_encoded": run.n_sentences_encoded,
        "model_version": run.model.version,
        "mlflow_run_id": run.mlflow_run_id,
    }
    return RUNS.from_rows([row | asdict(run.resolved.tally)])
