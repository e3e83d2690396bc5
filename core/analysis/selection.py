"""The articles that a question is about: by period, and by the values of their columns and metadata."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Self

from duckdb import DuckDBPyConnection

from sentopic.core.analysis.period import Day, period
from sentopic.core.errors import SentopicError
from sentopic.core.query import literal

Where = Mapping[str, object]  # field -> the value, or a list of which any will do

_COLUMNS = ("outlet", "language", "source_file", "source_id", "doc_id", "url", "title")
_PERIODS = {"year": "%Y", "month": "%Y-%m", "week": "%G-W%V", "day": "%Y-%m-%d"}
_MOST_SHOWN = 30


@dataclass(frozen=True)
class Selection:
    since: date | None
    until: date | None
    where: dict[str, list[str]]

    @classmethod
    def of(cls, since: Day, until: Day, where: Where | None) -> Self:
        return cls(*period(since, until), {field: _texts(given) for field, given in (where or {}).items()})

    def __bool__(self) -> bool:
        return bool(self.since or self.until or self.where)

    def condition(self, fields: "Fields") -> str:
        """As SQL."""
        conditions = [
            *([f"published_at >= DATE '{self.since}'"] if self.since else []),
            *([f"published_at < DATE '{self.until}' + 1"] if self.until else []),
            *(
                f"list_has_any({fields.values(field)}, [{', '.join(map(literal, wanted))}]::TEXT[])"
                for field, wanted in self.where.items()
            ),
        ]
        return " AND ".join(conditions) or "true"


class Fields:
    """Those of the view `articles`."""

    def __init__(self, database: DuckDBPyConnection) -> None:
        self._database = database

    def values(self, field: str) -> str:
        """SQL for the list of an article's values, as text. A name with dots may reach into nested metadata."""
        if field in _COLUMNS:
            return f"[{field}]"
        for path in dict.fromkeys([(field,), tuple(field.split("."))]):
            pointer = literal("".join("/" + key.replace("~", "~0").replace("/", "~1") for key in path))
            if self._database.sql(f"SELECT 1 FROM articles WHERE json_exists(metadata, {pointer}) LIMIT 1").fetchall():
                return f"""CASE json_type(metadata, {pointer})
                    WHEN 'ARRAY' THEN json_extract_string(json_extract(metadata, {pointer}), '$[*]')
                    ELSE [json_extract_string(metadata, {pointer})] END"""
        if field in _PERIODS:
            return f"[strftime(published_at, '{_PERIODS[field]}')]"
        keys = self._database.sql("SELECT DISTINCT unnest(json_keys(metadata)) FROM articles ORDER BY 1").fetchall()
        known = list(dict.fromkeys(["outlet", "language", *(key for (key,) in keys[:_MOST_SHOWN]), *_PERIODS]))
        if len(alike := [name for name in known if name.lower() == field.lower()]) == 1 and alike != [field]:
            return self.values(alike[0])
        raise SentopicError(f"The articles have no field {field!r}. They have: {', '.join(known)}.")


def topic_list(topics: int | Iterable[int] | None) -> list[int] | None:
    return None if topics is None else list(topics) if isinstance(topics, Iterable) else [topics]


def _texts(given: object) -> list[str]:
    values = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return [json.dumps(value) if isinstance(value, bool) else str(value) for value in values]
