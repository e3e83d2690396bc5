"""The room that each part of the report has. Together with the page itself they stay under 10 MB."""

import json
from collections.abc import Iterable
from typing import Any

Row = dict[str, Any]

ROOM = {  # bytes
    "topics": 1_000_000,
    "examples": 1_200_000,
    "sources": 350_000,
    "day": 400_000,
    "week": 300_000,
    "month": 1_200_000,
    "year": 200_000,
    "quotes": 1_900_000,
    "articles": 3_000_000,
    "points": 250_000,
}
LONGEST_NAME, LONGEST_QUOTE = 160, 600  # characters

_JSON = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=str)


def serialised(value: object) -> str:
    """JSON that cannot end the script element which holds it."""
    return _JSON.encode(value).replace("<", "\\u003c")


def fitting(part: str, rows: Iterable[Any]) -> list[Any]:
    """The first of `rows`, as many as `part` has room for."""
    kept, left = [], ROOM[part]
    for row in rows:
        if (left := left - len(serialised(row).encode()) - 1) < 0:
            break
        kept.append(row)
    return kept


def clipped(text: str | None, most: int = LONGEST_NAME) -> str | None:
    return text if text is None or len(text) <= most else text[: most - 1] + "…"
