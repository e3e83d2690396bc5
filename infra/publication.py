"""From a draft of the next manifest to a published run: the summary tables, and the commit."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.compute as pc

from sentopic.core.records.resolve import Tally
from sentopic.core.shards import COUNTS
from sentopic.core.tables import RUNS, TOPIC_EVENTS, TOPIC_TRENDS, TOPIC_WORDS, TOPICS
from sentopic.core.topics import tabulate
from sentopic.core.topics.registry import Event
from sentopic.infra.database import connect, create_view
from sentopic.infra.manifest import Manifest, StoredFile
from sentopic.infra.mirror import withdraw_mirror
from sentopic.infra.store import Store, to_parquet

_SMALL_FILE = 2**20  # bytes


def publish(
    store: Store,
    draft: Manifest,
    events: Sequence[Event],
    tally: Tally,
    appended: Mapping[str, pa.Table] = {},
    n_sentences_encoded: int = 0,
    mlflow_run_id: str | None = None,
) -> Manifest:
    """`draft` still has the tables of the run before it, to which `appended` adds rows by table."""
    with connect(store) as database:
        create_view(database, "counts", COUNTS, store, draft.files_of(COUNTS.name))
        counts = tabulate.sum_counts(database)
    registry = draft.model.registry.with_sizes(tabulate.topic_sizes(counts), pc.min(counts["day"]).as_py())
    trending = [topic.topic_id for topic in registry.topics if topic.status != "retired" or topic.n_sentences]
    replaced = {
        TOPICS.name: registry.topics_table(),
        TOPIC_WORDS.name: registry.words_table(),
        TOPIC_TRENDS.name: tabulate.topic_trends(counts, trending),
    }
    run = {
        "run_id": draft.run_id,
        "action": draft.action,
        "finished_at": datetime.now(UTC),
        "n_sentences_encoded": n_sentences_encoded,
        "model_version": draft.model.version,
        "mlflow_run_id": mlflow_run_id,
    }
    appended = {
        **appended,
        TOPIC_EVENTS.name: TOPIC_EVENTS.from_rows([{"run_id": draft.run_id, **dict(event)} for event in events]),
        RUNS.name: RUNS.from_rows([run | asdict(tally)]),
    }

    tables = draft.tables | {name: [store.keep(name, to_parquet(rows))] for name, rows in replaced.items()}
    tables |= {name: _with_rows(store, name, tables.get(name, []), rows) for name, rows in appended.items()}
    withdraw_mirror(store)
    model = draft.model.model_copy(update={"registry": registry})
    return store.commit(draft.model_copy(update={"model": model, "tables": tables}))


def _with_rows(store: Store, table: str, files: list[StoredFile], rows: pa.Table) -> list[StoredFile]:
    """Rows join the last file while it is small, so that a year of nights does not leave a file each."""
    if files and not len(rows):  # an empty table still needs a file to give it its columns
        return files
    if files and files[-1].size < _SMALL_FILE:
        files, rows = files[:-1], pa.concat_tables([store.read(files[-1]), rows])
    return [*files, store.keep(table, to_parquet(rows))]
