"""Publication times in UTC. Nothing is guessed: not a missing day, nor the order of day and month."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import Any, Literal
from zoneinfo import ZoneInfo

from dateutil import parser

from sentopic.core.errors import UnreadableFile
from sentopic.core.records.column_names import FOLDER, Path

DateOrder = Literal["dmy", "mdy"]

_DAY_AND_MONTH = re.compile(r"(?<![\d./:-])(\d{1,2})([./ -]) ?(\d{1,2})\2 ?(?:\d{4}|\d{2})(?![\d:])")
_SHORT_YEAR_AT_EITHER_END = re.compile(r"\d{2}-\d{2}-\d{2}(?!\d)")
_EPOCH = re.compile(
    r"(?!(?:19|20)\d{10}$|20[0-3]\d[01]\d[0-3]\d[0-2]\d$)(\d{9,10})(?:\d{3}){0,3}(?:\.\d+)?"
)  # but 202403041030 is a date
_EXCEL_SERIAL = re.compile(r"[2-6]\d{4}(?:\.\d+)?")  # days: a date cell from 1954 to 2091 that has lost its format
_EXCEL_DAY_ZERO = datetime(1899, 12, 30)
_NO_DATE = datetime(1970, 1, 1, tzinfo=UTC)  # what a program makes of a missing one
_SPACED_STOPS = re.compile(r"\b(\d\d?)\. (\d\d?)\. (\d{4})")
_DOTTED_TIME = re.compile(r"(?<=\d{4} )(\d\d?)\.(\d\d)(?![\d.])")
_LONGEST_DATE = 100
_LABEL = re.compile(r"^(?:published|posted|updated|date)(?: on| at)?:? ", re.IGNORECASE)
_LANGUAGES = ["fr", "de", "es", "it", "pt", "nl", "pl", "tr", "ru", "ar", "zh", "ja"]
_NAMED_OFFSET = re.compile(r"(?:GMT|UTC)([+-][\d:]+)(?: \(.*\))?")  # dateutil reverses the sign of GMT+9
_ZONES = {"ET": "America/New_York", "CT": "America/Chicago", "MT": "America/Denver", "PT": "America/Los_Angeles"}
_ZONE_HOURS: dict[str, float] = {
    **{"UT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "MEZ": 1, "CEST": 2, "MESZ": 2, "EET": 2, "EEST": 3},
    **{"WAT": 1, "CAT": 2, "SAST": 2, "EAT": 3, "PKT": 5, "WIB": 7, "AWST": 8, "BRT": -3, "AKST": -9, "HST": -10},
    **{"MSK": 3, "IST": 5.5, "HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
    **{"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
}


def parse_date(value: object, order: Callable[[], DateOrder]) -> datetime | None:
    """The moment that `value` names, or None. `order` is asked only about dates such as 03/04/2024."""
    try:
        if isinstance(value, datetime):
            moment = value
        elif isinstance(value, date | str | int | float):
            moment = _parse_text(re.sub(r"^(\d+)\.0$", r"\1", str(value).strip()), order)
        else:
            return None
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, ArithmeticError):
        return None
    return moment if moment != _NO_DATE and 1 < moment.year < 9999 else None


def date_from_parts(fields: dict[Path, Any]) -> datetime | None:
    """From fields named year, month and day, as partitioned folders have them."""
    try:
        parts = {path[-1].lower(): value for path, value in reversed(fields.items()) if path[:-1] in ((), (FOLDER,))}
        year, month, day = (int(float(parts[name])) for name in ("year", "month", "day"))
        return datetime(year, month, day, tzinfo=UTC)
    except (KeyError, TypeError, ValueError, OverflowError):
        return None


def settle_order(values: Iterable[object], otherwise: DateOrder | None) -> DateOrder:
    """The order of day and month in a file, shown by the dates that can be read only one way."""
    orders: dict[DateOrder, str] = {}
    example = ""
    for value in values:
        if isinstance(value, str) and (match := _DAY_AND_MONTH.search(value)):
            first, second = int(match[1]), int(match[3])
            if min(first, second) <= 12 < max(first, second):
                orders.setdefault("dmy" if first > 12 else "mdy", match[0])
            elif first != second:
                example = example or match[0]
    order = next(iter(orders)) if len(orders) == 1 else otherwise
    if order is None:
        example = " and ".join([example, *orders.values()])
        raise UnreadableFile(
            f"its dates, such as {example}, do not settle whether day or month comes first; "
            "add --date-order dmy or --date-order mdy"
        )
    return order


def _parse_text(text: str, order: Callable[[], DateOrder]) -> datetime:
    if len(text) > _LONGEST_DATE:
        raise ValueError("too long for a date")
    if _EXCEL_SERIAL.fullmatch(text):
        return _EXCEL_DAY_ZERO + timedelta(seconds=round(float(text) * 86_400))
    if match := _EPOCH.fullmatch(text):
        return datetime.fromtimestamp(int(match[1]), UTC)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    if _SHORT_YEAR_AT_EITHER_END.match(text):
        raise ValueError(f"{text!r} does not show which number is the year")
    text = _NAMED_OFFSET.sub(r"\1", _LABEL.sub("", text)).replace(",", ", ")
    text = _SPACED_STOPS.sub(r"\1.\2.\3", _DOTTED_TIME.sub(r"\1:\2", text))
    day_first = False
    if match := _DAY_AND_MONTH.search(text):
        first, second = int(match[1]), int(match[3])
        day_first = first > 12 or (first != second and second <= 12 and order() == "dmy")
    if moment := _parse_words(text, day_first):
        return moment
    raise ValueError(f"{text!r} is not a whole date")


@lru_cache(maxsize=4096)
def _parse_words(text: str, day_first: bool) -> datetime | None:
    try:
        # dateutil fills what is missing from the default, so two defaults expose a partial date.
        one, other = (
            parser.parse(text, default=default, dayfirst=day_first, tzinfos=_zone_offset)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
        )
    except parser.ParserError:
        if not (re.search(r"\d{4}", text) and re.search(r"[^\W\d_]", text)):
            return None
        import dateparser  # slow to import and to run, so only for what dateutil does not know

        settings: Any = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
        if _DAY_AND_MONTH.search(text):
            settings["DATE_ORDER"] = "DMY" if day_first else "MDY"
        found: datetime | None = dateparser.parse(text, languages=[*_LANGUAGES, "en"], settings=settings)
        return found
    return one if one == other else None


def _zone_offset(name: str | None, offset: int | None) -> int | ZoneInfo | None:
    if offset is not None or name is None:
        return offset
    if name in _ZONES:
        return ZoneInfo(_ZONES[name])
    if name not in _ZONE_HOURS:
        raise ValueError(f"unknown time zone {name}")
    return round(_ZONE_HOURS[name] * 3600)
