"""A store's articles for a question, without the shards that cannot hold any."""

from collections.abc import Iterator
from contextlib import contextmanager

from duckdb import DuckDBPyConnection

from sentopic.core.analysis.selection import Selection
from sentopic.core.shards import ARTICLES
from sentopic.infra.database import connect, create_view
from sentopic.infra.snapshot import Snapshot


@contextmanager
def articles_for(snapshot: Snapshot, selection: Selection) -> Iterator[DuckDBPyConnection]:
    """DuckDB with the view `articles`, whose `shard` is the name of each one's shard."""
    shards = [shard for shard in snapshot.manifest.shards if shard.latest.may_reach(selection.since)]
    shards = shards or snapshot.manifest.shards[-1:]  # to tell the fields
    with connect(snapshot.store) as database:
        files = [shard.files[ARTICLES.name] for shard in shards]
        create_view(database, "filed", ARTICLES, snapshot.store, files, with_filename=True)
        database.execute("CREATE VIEW articles AS SELECT *, parse_filename(filename, true) AS shard FROM filed")
        yield database


def for_questions(snapshot: Snapshot) -> Snapshot:
    """Before format version 4, shards do not tell their days, nor copies their originals."""
    return snapshot if snapshot.manifest.format_version >= 4 else snapshot.current
