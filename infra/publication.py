"""From a draft of the next manifest to a published run: the summary tables, and the commit."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, datetime

import pyarrow as pa

from sentopic.core.records.resolve import Tally
from sentopic.core.tables import RUNS, TOPIC_EVENTS
from sentopic.core.topics.registry import Event
from sentopic.infra.manifest import Manifest, StoredFile
from sentopic.infra.mirror import withdraw_mirror
from sentopic.infra.store import Store, to_parquet
from sentopic.infra.summaries import summarised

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
    draft = summarised(store, draft)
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

    tables = {name: _with_rows(store, name, draft.tables.get(name, []), rows) for name, rows in appended.items()}
    withdraw_mirror(store)
    return store.commit(draft.model_copy(update={"tables": draft.tables | tables}))


def _with_rows(store: Store, table: str, files: list[StoredFile], rows: pa.Table) -> list[StoredFile]:
    """Rows join the last file while it is small, so that a year of nights does not leave a file each."""
    if files and not len(rows):  # an empty table still needs a file to give it its columns
        return files
    if files and files[-1].size < _SMALL_FILE:
        files, rows = files[:-1], pa.concat_tables([store.read(files[-1]), rows])
    return [*files, store.keep(table, to_parquet(rows))]
