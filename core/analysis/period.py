"""The days that a question is about."""

from datetime import date, datetime

from sentopic.core.errors import SentopicError

Day = date | str | None


def period(since: Day, until: Day) -> tuple[date | None, date | None]:
    """Both days are included."""
    first, last = day_of(since), day_of(until)
    if first and last and first > last:
        raise SentopicError(f"The period is empty: --since {first} is after --until {last}.")
    return first, last


def day_of(given: Day) -> date | None:
    if isinstance(given, datetime):
        return given.date()
    try:
        return given if isinstance(given, date | None) else date.fromisoformat(str(given))
    except ValueError:
        raise SentopicError(f"{given!r} is not a day. Write it as in 2024-03-01.") from None
