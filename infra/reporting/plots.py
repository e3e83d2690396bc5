"""The report's pictures, for a notebook."""

from collections.abc import Iterable
from os import PathLike
from typing import TYPE_CHECKING

from sentopic.core.errors import SentopicError
from sentopic.core.report.articles import cut_articles
from sentopic.core.report.markup import Markup, coloured_article
from sentopic.core.report.room import Row
from sentopic.core.report.trends import UNITS, Unit, usual_unit
from sentopic.core.tables import DOCUMENTS, SENTENCES
from sentopic.infra.reporting.contents import Contents
from sentopic.infra.snapshot import Snapshot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_TOPICS, _MOST_TRENDS = 40, 6  # unless others are asked for

Topics = int | Iterable[int] | None


class Plots:
    """Of the last run of a store when this object was made. `topics` are ids; by default, the largest topics."""

    def __init__(self, store: str | PathLike[str]) -> None:
        from sentopic.core.report import figures  # `report` should not wait for matplotlib

        self._draw, self._snapshot = figures, Snapshot.of(store).current
        self._contents = Contents(self._snapshot)

    def overview(self, topics: Topics = None) -> "Figure":
        """Each topic's share of the sentences, and its words."""
        return self._draw.overview(self._chosen(topics, _MOST_TOPICS), len(self._contents.topics))

    def trends(self, topics: Topics = None, by: Unit | None = None) -> "Figure":
        """Each topic's share of the sentences by `day`, `week`, `month` or `year`. By default, as suits the store."""
        if by not in (None, *UNITS):
            raise SentopicError(f"Trends are by day, week, month or year, and not by {by!r}.")
        chosen, unit = self._chosen(topics, _MOST_TRENDS), by or usual_unit(self._contents.trends)
        if not self._contents.trends[unit]["periods"]:
            raise SentopicError("No article in the store has a date, so there are no trends.")
        columns = [self._contents.topics.index(topic) for topic in chosen]
        return self._draw.trends(chosen, columns, self._contents.trends[unit], unit)

    def map(self, topics: Topics = None) -> "Figure":
        """A sample of sentences on the first two principal components. Those of other `topics` are grey."""
        return self._draw.sentence_map(self._chosen(topics), self._contents.map, self._contents.articles)

    def hierarchy(self, topics: Topics = None) -> "Figure":
        """The topics under their themes."""
        return self._draw.hierarchy(self._chosen(topics, _MOST_TOPICS), len(self._contents.topics))

    def article(self, article: str) -> Markup:
        """Any article, by its doc_id, source_id or url, as HTML with each sentence in its topic's colour."""
        with self._snapshot.connect(DOCUMENTS, SENTENCES) as database:
            query = "SELECT doc_id FROM documents WHERE $1 IN (doc_id, source_id, url) LIMIT 2"
            found = database.execute(query, [str(article)]).fetchall()
            if len(found) != 1:
                raise SentopicError(
                    f"Several articles go by {article!r}. Give a doc_id."
                    if found
                    else f"No article has the doc_id, source_id or url {article!r}."
                )
            documents, sentences = (
                database.sql(f"FROM {table.name} WHERE doc_id = ?", params=found[0]).to_arrow_table()
                for table in (DOCUMENTS, SENTENCES)
            )
        return coloured_article(next(cut_articles(documents, sentences)), self._contents.topics)

    def _chosen(self, topics: Topics, most: int | None = None) -> list[Row]:
        by_id = {topic["id"]: topic for topic in self._contents.topics}
        if topics is None:
            topic_ids = list(by_id)[:most]
        else:
            topic_ids = list(topics) if isinstance(topics, Iterable) and not isinstance(topics, str) else [topics]
        for topic_id in topic_ids:
            if topic_id not in by_id:
                raise SentopicError(f"Topic {topic_id!r} is unknown, hidden or empty. `sentopic topics` lists the ids.")
        if not topic_ids:
            raise SentopicError("There is no topic to draw.")
        return [by_id[topic_id] for topic_id in topic_ids]
