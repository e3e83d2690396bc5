"""The header of a table that people have had their hands on: below a title, padded, or missing."""

from collections.abc import Sequence
from statistics import median_high
from typing import Any, NamedTuple

from sentopic.core.records.column_names import usual_role

ROWS_SEARCHED = 50

_UNNAMED = "unnamed_column"
_LONGEST_NAME = 60


class Header(NamedTuple):
    names: list[str]
    rows_above_data: int
    roles: frozenset[str]  # those that its names are usual for

    @property
    def plausibility(self) -> tuple[bool, int]:
        return bool(self.roles & {"text", "summary", "title"}), len(self.roles)

    def fields(self, cells: Sequence[Any]) -> dict[str, Any]:
        named = zip(self.names, cells, strict=False)
        return {name: cell for name, cell in named if cell != "" or not name.startswith(_UNNAMED)}


def find_header(rows: Sequence[Sequence[str]]) -> Header:
    """Among the first rows that are not empty. There must be one."""
    widths = [max((place for place, cell in enumerate(row, 1) if cell.strip()), default=0) for row in rows]
    candidates: list[tuple[Any, Header]] = []
    has_begun = False
    for place, row in enumerate(rows):
        usual_width = median_high(widths[place:])
        if 2 * widths[place] <= usual_width:  # a title
            continue
        roles = frozenset(role for cell in row if (role := usual_role(cell)))
        is_wide = widths[place] >= usual_width
        if len(roles) > 1 or all(map(_could_be_a_name, row)):
            if roles or not has_begun:
                header = Header(_column_names(row), place + 1, roles)
                candidates.append(((header.plausibility, is_wide, -place), header))
        elif is_wide:
            if candidates:
                break
            has_begun = usual_width > 1  # the data have, unless usual names follow
    if candidates:
        return max(candidates, key=lambda candidate: candidate[0])[1]
    return Header([f"column_{place + 1}" for place in range(median_high(map(len, rows)))], 0, frozenset())


def _could_be_a_name(cell: str) -> bool:
    return len(cell) <= _LONGEST_NAME and (len(cell) < 6 or not cell.rstrip().endswith("."))


def _column_names(cells: Sequence[str]) -> list[str]:
    """With blanks and repeats numbered, so that no column hides another."""
    names: dict[str, None] = {}
    for place, cell in enumerate(cells, 1):
        name = cell.strip()
        names[name if name and name not in names else f"{name or _UNNAMED}_{place}"] = None
    return list(names)
