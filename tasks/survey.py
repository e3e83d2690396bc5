"""A night's shards against those of the days before."""

from sentopic.core.recency import Window
from sentopic.core.shards import COUNTS
from sentopic.core.tables import DOCUMENTS
from sentopic.core.topics.survey import Survey, survey
from sentopic.infra.database import connect, create_view
from sentopic.infra.manifest import Shard
from sentopic.infra.store import Store
from sentopic.tasks.base import stage_task


@stage_task
def survey_night(store: Store, tonight: list[Shard], recent: list[Shard], window: Window) -> Survey:
    with connect(store) as database:
        for side, shards in {"tonight": tonight, "recent": recent}.items():
            for table in (COUNTS, DOCUMENTS):
                create_view(database, f"{side}_{table.name}", table, store, [s.files[table.name] for s in shards])
        return survey(database, window.since)
