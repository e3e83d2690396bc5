"""Topics by period, and where each period lies on a chart."""

from datetime import date
from itertools import pairwise
from typing import Literal, get_args

import numpy as np
from duckdb import DuckDBPyConnection

from sentopic.core.report.room import ROOM, Row, fitting

Unit = Literal["day", "week", "month", "year"]
UNITS: tuple[Unit, ...] = get_args(Unit)

_MOST_PERIODS = 730
_LONGEST_GAP = 3  # periods without articles. A longer gap is cut to this, so that a stray date stretches no axis
_THIN = 0.2  # of the median period's sentences. Below it, one article can make a share leap
_FEW_PERIODS, _MANY_PERIODS = 8, 130


def trend(database: DuckDBPyConnection, unit: Unit, topic_ids: list[int]) -> Row:
    """The latest `periods` that have articles, of `n_periods`. Their `counts` are in the order of `topic_ids`."""
    start_of = f"date_trunc('{unit}', day)::DATE"
    totals = database.execute(
        f"""SELECT {start_of}, sum(day_sentences), min(day) FROM topic_trends WHERE topic_id = ?
        GROUP BY 1 ORDER BY 1 DESC""",
        [min(topic_ids, default=-1)],
    ).fetchall()
    latest = totals[: min(_MOST_PERIODS, ROOM[unit] // (2 * len(topic_ids) + 1))][::-1]
    if not latest:
        return {"periods": [], "n_periods": 0}
    starts, sizes, _ = zip(*latest, strict=True)
    cells = database.execute(
        f"""SELECT {start_of} AS start, topic_id, sum(n_sentences)::BIGINT AS n FROM topic_trends
        WHERE day >= ? AND n_sentences > 0 GROUP BY ALL""",
        [starts[0]],
    ).fetchnumpy()
    days = np.array(starts, "datetime64[D]")
    counts = np.zeros((len(starts), max(cells["topic_id"].max(initial=0), *topic_ids) + 1), np.int64)
    counts[np.searchsorted(days, cells["start"].astype(days.dtype)), cells["topic_id"]] = cells["n"]

    steps = np.diff([_number(start, unit) for start in starts], prepend=_number(starts[0], unit))
    slots, least = np.cumsum(steps.clip(max=_LONGEST_GAP + 1)).tolist(), _THIN * float(np.median(sizes))
    periods = (
        {
            "start": starts[n],
            "slot": slots[n],
            "follows_cut": bool(steps[n] > _LONGEST_GAP + 1),
            "is_thin": sizes[n] < least,
            "total": sizes[n],
            "counts": counts[n, topic_ids].tolist(),
        }
        for n in reversed(range(len(starts)))
    )
    return {"periods": fitting(unit, periods)[::-1], "n_periods": len(totals), "first_day": totals[-1][2]}


def usual_unit(trends: dict[Unit, Row]) -> Unit:
    """The shortest whose chart can be taken in at a glance, unless the next has too little to show."""
    for unit, longer in pairwise(UNITS):
        if trends[unit]["n_periods"] <= _MANY_PERIODS or trends[longer]["n_periods"] < _FEW_PERIODS:
            return unit
    return "month" if len(trends["month"]["periods"]) == trends["month"]["n_periods"] else "year"


def _number(start: date, unit: Unit) -> int:
    day = start.toordinal()
    return {"day": day, "week": day // 7, "month": 12 * start.year + start.month, "year": start.year}[unit]
