"""What a store has published, for reading."""

import re
from os import PathLike
from typing import TYPE_CHECKING

import duckdb
import pyarrow as pa

from sentopic.core.errors import SentopicError
from sentopic.core.tables import MENTIONS, PUBLISHED
from sentopic.infra.snapshot import Snapshot

if TYPE_CHECKING:
    from sentopic.core.estimator import SentenceETM


class Results:
    """The last run of a store when this object was made. Later runs do not change its answers."""

    def __init__(self, store: str | PathLike[str]) -> None:
        self._snapshot = Snapshot.of(store)

    def sql(self, query: str) -> pa.Table:
        """Run DuckDB SQL over the published tables."""
        # On S3 each view costs requests. A query that names no table, such as SHOW TABLES, gets them all.
        words = set(re.findall(r"\w+", query.lower()))
        tables = [table for table in PUBLISHED if table.name in words] or PUBLISHED
        with self._snapshot.connect(*tables) as database:
            try:
                result = database.sql(query)
                return pa.table({}) if result is None else result.to_arrow_table()
            except duckdb.Error as error:
                raise SentopicError(str(error)) from error

    def topics(self) -> pa.Table:
        """The `topics` table: subjects, then background, outlier, hidden and retired topics, each largest first."""
        registry = self._snapshot.registry
        return registry.topics_table(registry.listed)

    def tracked(self) -> pa.Table:
        """The tracked names, with their words and how many sentences and articles mention them."""
        tracked, counts = self._snapshot.manifest.tracked, {}
        if tracked:
            with self._snapshot.connect(MENTIONS) as database:
                query = "SELECT name, count(*), count(DISTINCT doc_id) FROM mentions GROUP BY name"
                counts = {name: sizes for name, *sizes in database.sql(query).fetchall()}
        return pa.table({
            "name": list(tracked),
            "words": [", ".join(words) for words in tracked.values()],
            "n_sentences": [counts.get(name, (0, 0))[0] for name in tracked],
            "n_documents": [counts.get(name, (0, 0))[1] for name in tracked],
        })  # fmt: skip

    def model(self) -> "SentenceETM":
        """The store's model, which gives new texts the store's topic ids."""
        # A query should not wait for torch.
        from sentopic.core.estimator import SentenceETM
        from sentopic.infra.models import load_model

        return SentenceETM.wrap(load_model(self._snapshot.store, self._snapshot.manifest.model))
