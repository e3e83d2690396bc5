"""Questions to a store's tables, such as how a night compares with those before it."""

from sentopic.core.recency import Window
from sentopic.core.shards import COUNTS
from sentopic.core.tables import DOCUMENTS, SENTENCES
from sentopic.core.topics.comparability import reshaped
from sentopic.core.topics.survey import Survey, survey
from sentopic.infra.database import connect, create_view, scan
from sentopic.infra.manifest import Shard, StoredFile
from sentopic.infra.store import Store
from sentopic.tasks.base import stage_task


@stage_task
def survey_night(
    store: Store, tonight: list[Shard], recent: list[Shard], window: Window, leaving: StoredFile
) -> Survey:
    with connect(store) as database:
        for side, shards, tables in [
            ("tonight", tonight, (SENTENCES, DOCUMENTS)),
            ("recent", recent, (COUNTS, DOCUMENTS)),
        ]:
            for table in tables:
                create_view(database, f"{side}_{table.name}", table, store, [s.files[table.name] for s in shards])
        database.register("corrected", store.read(leaving))
        return survey(database, window.since)


@stage_task
def compare_labels(store: Store, pairs: list[list[StoredFile]], version: int) -> list[int]:
    """Each pair is a shard's sentences before and after model `version` relabelled some.

    They were labelled by many earlier models, so this shows all the drift since, and not only tonight's.
    """
    before, after = zip(*pairs, strict=True)
    with connect(store, memory_limit="1GB") as database:
        moves = database.sql(f"""
            SELECT old.topic_id, new.topic_id, count(*) FROM {scan(store, before)} AS old
            JOIN {scan(store, after)} AS new USING (doc_id, sentence_index)
            WHERE new.model_version = {version} AND NOT new.is_boilerplate GROUP BY ALL
        """).to_arrow_table()
    return reshaped(*(column.to_numpy() for column in moves.columns))
