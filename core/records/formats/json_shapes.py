"""Where the records lie in a parsed JSON value: it is one, or holds lists of them, or is a table."""

from collections.abc import Iterator
from typing import Any

from sentopic.core.records.column_names import Path, fit_of, may_be_text, plain, usual_role

DEEPEST_ENVELOPE = 4

_LISTS_OF_RECORDS = "articles data docs documents entries hits items news posts records results rows stories value"
_READABLE = {"text", "summary", "title"}


def records_in(value: Any) -> list[Any]:
    if _is_records(value):
        return list(value)
    lists = list(_lists_of_records(value)) if isinstance(value, dict) else []
    return [record for records in lists for record in records] if lists else [value]


def table_in(value: dict[str, Any]) -> list[dict[str, Any]]:
    """Records from the layouts that pandas writes, and from articles filed under their ids."""
    parts = list(value.values())
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        rows = (row for row in value["data"] if isinstance(row, list))
        return [dict(zip(map(str, value["columns"]), row, strict=False)) for row in rows]
    has_readable_column = bool(_READABLE & set(map(usual_role, value)))
    if all(isinstance(part, list) for part in parts) and has_readable_column and not any(map(_is_records, parts)):
        is_by_column = len(parts) > 1 and len(set(map(len, parts))) == 1
        return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)] if is_by_column else []
    if not all(isinstance(part, dict) for part in parts):
        return []
    if has_readable_column:
        keys = dict.fromkeys(key for column in parts for key in column)
        is_by_column = all(map(str.isdigit, keys)) or (len(keys) > 1 < len(parts) and len(set(map(tuple, parts))) == 1)
        return [{name: column.get(key) for name, column in value.items()} for key in keys] if is_by_column else []
    return [{"id": key} | record for key, record in value.items()] if all(map(_roles, parts)) else []


def names_records(key: str) -> bool:
    return plain(key) in _LISTS_OF_RECORDS.split()


def holds_articles(value: Any) -> bool:
    return isinstance(value, list) and any(map(_roles, value))


def has_text(value: Any) -> bool:
    return "text" in _roles(value)


def _lists_of_records(envelope: dict[str, Any], depth: int = 0) -> Iterator[list[Any]]:
    """A feed has a title and items. An article may have a title, and lists of pictures or of related articles."""
    if has_text(envelope):
        return
    is_article = bool(_roles(envelope)) or any(map(has_text, envelope.values()))
    for key, value in envelope.items():
        if names_records(key) and holds_articles(value):
            yield value
        elif isinstance(value, dict):
            if depth < DEEPEST_ENVELOPE and (not is_article or key == "response"):
                yield from _lists_of_records(value, depth + 1)
        elif not is_article and _could_be_records(key, value):
            yield value


def _could_be_records(key: str, value: Any) -> bool:
    if names_records(key):
        return value == [] or _is_records(value)
    return holds_articles(value) and may_be_text((key,))


def _roles(value: Any) -> set[str]:
    """Which of a text, a summary and a title an object has."""
    if not isinstance(value, dict):
        return set()
    paths: list[Path] = [(key,) for key, part in value.items() if not isinstance(part, dict) and not _is_records(part)]
    paths += [(key, name) for key, part in value.items() if isinstance(part, dict) for name in part]
    return {
        fit.role for path in paths if (fit := fit_of(path)) and not fit.depth and not fit.only_resembles
    } & _READABLE


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)
