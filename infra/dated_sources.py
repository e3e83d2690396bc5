"""Sources such as `s3://news/{date:%Y/%m/%d}`, of which a night lists only the last few days."""

import re
from datetime import date, timedelta

from sentopic.core.errors import SentopicError
from sentopic.core.recency import today

_FIELD = re.compile(r"\{date(?::([^{}]+))?\}")
_CODES = "YymdjbB"  # whatever is finer than a day would leave most of each day unread


def is_dated(source: str) -> bool:
    return bool(_FIELD.search(source))


def fixed_folder(source: str) -> str:
    """What lies before the first part with a date or a wildcard in it."""
    return re.split(r"\{date|[*?]", source)[0].rpartition("/")[0] or "/"


def by_day(source: str, last_listed: date, look_back: int) -> list[str]:
    """From `look_back` days before it was last listed, so that missed nights lose nothing, up to tomorrow in UTC."""
    for pattern in _FIELD.findall(source):
        if "%" in re.sub(f"%-?[{_CODES}]", "", pattern):
            codes = ", ".join(f"%{code}" for code in _CODES)
            raise SentopicError(f"The date in {source} may use only {codes}. Write * for hours and minutes.")
    first = min(last_listed, today()) - timedelta(look_back)
    days = (first + timedelta(number) for number in range((today() - first).days + 2))
    return list(dict.fromkeys(_on(source, day) for day in days))


def _on(source: str, day: date) -> str:
    return _FIELD.sub(lambda field: day.strftime(field[1] or "%Y-%m-%d"), source)
