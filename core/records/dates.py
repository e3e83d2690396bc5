"""Publication times in UTC. Nothing is guessed: not a missing day, nor the order of day and month."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime
from typing import Literal

from dateutil import parser

from sentopic.core.errors import UnreadableFile

DateOrder = Literal["dmy", "mdy"]

_DAY_AND_MONTH = re.compile(r"(?<![\d./:-])(\d{1,2})([./ -])(\d{1,2})\2(?:\d{4}|\d{2})(?![\d:])")
_SHORT_YEAR_AT_EITHER_END = re.compile(r"\d{2}-\d{2}-\d{2}(?!\d)")
_EPOCH = re.compile(r"(?!(?:19|20)\d{10}$)(\d{9,10})(?:\d{3}){0,3}(?:\.\d+)?")  # but 202403041030 is a date
_NAMED_OFFSET = re.compile(r"(?:GMT|UTC)([+-][\d:]+)(?: \(.*\))?")  # dateutil reverses the sign of GMT+9
_ZONE_HOURS = {
    **{"UT": 0, "BST": 1, "CET": 1, "CEST": 2},
    **{"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
}


def parse_date(value: object, order: Callable[[], DateOrder]) -> datetime | None:
    """The moment that `value` names, or None. `order` is asked only about dates such as 03/04/2024."""
    try:
        if isinstance(value, datetime):
            moment = value
        elif isinstance(value, date | str | int | float):
            moment = _parse_text(str(value).strip(), order)
        else:
            return None
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, ArithmeticError):
        return None


def settle_order(values: Iterable[object], otherwise: DateOrder | None) -> DateOrder:
    """The order of day and month in a file, shown by the dates that can be read only one way."""
    orders: set[DateOrder] = set()
    example = ""
    for value in values:
        if isinstance(value, str) and (match := _DAY_AND_MONTH.search(value)):
            first, second = int(match[1]), int(match[3])
            if min(first, second) <= 12 < max(first, second):
                orders.add("dmy" if first > 12 else "mdy")
            elif first != second:
                example = example or match[0]
    order = orders.pop() if len(orders) == 1 else otherwise
    if order is None:
        raise UnreadableFile(
            f"its dates, such as {example}, do not show whether day or month comes first; "
            "add --date-order dmy or --date-order mdy"
        )
    return order


def _parse_text(text: str, order: Callable[[], DateOrder]) -> datetime:
    if match := _EPOCH.fullmatch(text):
        return datetime.fromtimestamp(int(match[1]), UTC)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    if _SHORT_YEAR_AT_EITHER_END.match(text):
        raise ValueError(f"{text!r} does not show which number is the year")
    text = _NAMED_OFFSET.sub(r"\1", text)
    day_first = False
    if match := _DAY_AND_MONTH.search(text):
        first, second = int(match[1]), int(match[3])
        day_first = first != second and max(first, second) <= 12 and order() == "dmy"
    # dateutil fills what is missing from the default, so two defaults expose a partial date.
    one, other = (
        parser.parse(text, default=default, dayfirst=day_first, tzinfos=_zone_offset)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
    )
    if one != other:
        raise ValueError(f"{text!r} is not a whole date")
    return one


def _zone_offset(name: str | None, offset: int | None) -> int | None:
    if offset is not None or name is None:
        return offset
    if name not in _ZONE_HOURS:
        raise ValueError(f"unknown time zone {name}")
    return _ZONE_HOURS[name] * 3600
