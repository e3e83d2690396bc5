"""Which of a file's columns hold the text, id, dates, title, URL and outlet: by their names, and by their content."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

from sentopic.core.errors import UnreadableFile
from sentopic.core.records.column_names import FOLDER, Path, fit_of, may_be_text, same_name
from sentopic.core.records.limits import MAX_NESTING
from sentopic.core.text.clean import printable

Fields = dict[Path, Any]

_VALUES_MEASURED = 200
SHORTEST_PROSE = 80  # characters, on average, for a column to be taken as the text on its content alone
# Lengths are compared after these weights, so that only a clearly longer column overrules a name.
_WEIGHT_OF_THE_BEST_NAME = 1.2
_WEIGHT_OF_OTHER_PROSE = 0.5
_CODE = re.compile(r"[\w-]+", re.ASCII)
_TAG = re.compile(r"<[^<>]*>")
_DATA = re.compile(r"\s*(?:\[\s*['\"{\[\d-]|\{|https?:|[!-~]{40})")


class NestedTooDeeply(Exception):
    pass


def flattened(record: Mapping[str, Any], parents: Path = ()) -> Fields:
    fields: Fields = {}
    for name, value in record.items():
        if isinstance(value, dict) and value:
            _require_shallow(None, len(parents) + 1)
            fields |= flattened(value, (*parents, name))
        else:
            if isinstance(value, list):
                _require_shallow(value, len(parents) + 1)
            fields[*parents, name] = value
    return fields


def _require_shallow(value: Any, depth: int) -> None:
    if depth >= MAX_NESTING:
        raise NestedTooDeeply
    for item in value.values() if isinstance(value, dict) else value or ():
        if isinstance(item, dict | list):
            _require_shallow(item, depth + 1)


def is_empty(value: Any) -> bool:
    if isinstance(value, str):
        return not value or value.isspace()
    return value is None or value != value or (isinstance(value, list | dict) and not value)  # NaN differs from itself


class Columns:
    """`named` maps roles to the columns that options name. Those of the `required` roles have no stand-in."""

    def __init__(self, named: Mapping[str, str], required: Sequence[str]) -> None:
        self._named, self._required = named, required
        self._seen: dict[Path, None] = {}
        self._lengths: dict[Path, float] = {}  # of the columns that could be the text, from their first values
        self._codes: set[Path] = set()  # such as a column named article that holds a number
        self._candidates: dict[str, list[Path]] = {}
        self._uses: dict[str, Counter[Path]] = defaultdict(Counter)

    def learn(self, records: Sequence[Fields]) -> None:
        """To be shown every record before it is asked about it."""
        values: dict[Path, list[Any]] = defaultdict(list)
        for fields in records:
            for path, value in fields.items():
                if path not in self._lengths:
                    values[path].append(value)
        for path, found in values.items():
            self._seen[path] = None
            if filled := [value for value in found if not is_empty(value)]:
                self._lengths[path] = _prose_length(path, filled[:_VALUES_MEASURED], len(filled) / len(records))
                if len(filled) > 1 and all(_CODE.fullmatch(str(value)[:99]) for value in filled[:_VALUES_MEASURED]):
                    self._codes.add(path)
        if values:
            self._rank()

    def filled(self, fields: Fields, role: str) -> Iterator[Path]:
        """The record's columns for a role, best first, without the empty ones."""
        named = self._named.get(role)
        for path in self._candidates.get(role, ()):
            if not is_empty(fields.get(path)):
                yield path
            if named and path in fields and same_name(".".join(path), named):
                return

    def note_use(self, role: str, path: Path) -> None:
        self._uses[role][path] += 1

    @property
    def taken(self) -> dict[str, str]:
        """Role -> the column that most records have filled it from."""
        paths = {role: paths[0] for role, paths in self._candidates.items() if paths and role != "summary"}
        paths |= {role: uses.most_common(1)[0][0] for role, uses in self._uses.items() if role not in self._required}
        return {role: printable(".".join(path).removeprefix(f"{FOLDER}.")) for role, path in paths.items()}

    def require(self, *roles: str) -> None:
        for role in roles if self._seen else ():
            asked = role in self._required
            if not (self._candidates.get(role) or (not asked and self._candidates.get("title"))):
                missing = f"column {self._named[role]!r}" if asked else f"{role} column"
                names = ", ".join(repr(".".join(path)[:60]) for path in list(self._seen)[:50])
                raise UnreadableFile(
                    f"it has no {missing}. Its columns are {names}; name the right one with --{role}-column"
                )

    def _rank(self) -> None:
        named = {
            role: sorted((path for path in self._seen if same_name(".".join(path), name)), key=(name,).__ne__)
            for role, name in self._named.items()
        }
        free = [path for path in self._seen if not any(path in paths for paths in named.values())]
        by_role: dict[str, list[Path]] = defaultdict(list)
        for fit, path in sorted((fit, path) for path in free if (fit := fit_of(path))):
            by_role[fit.role].append(path)
        by_role["text"] = self._fullest_first(by_role["text"], free)
        by_role["date"] += by_role["updated"]
        for role, paths in named.items():
            by_role[role] = paths + ([] if role in self._required else by_role[role])
        self._candidates = dict(by_role)

    def _fullest_first(self, bodies: list[Path], free: list[Path]) -> list[Path]:
        weights = {path: _WEIGHT_OF_OTHER_PROSE for path in free if _is_usual_for_text(path) or self._lengths.get(path)}
        for place, path in enumerate([path for path in bodies if path in weights]):
            weights[path] = 1 if place else _WEIGHT_OF_THE_BEST_NAME
        if any((fit := fit_of(path)) and fit.role == "title" for path in free):
            weights = {path: weight for path, weight in weights.items() if path not in self._codes}
        return sorted(weights, key=lambda path: -weights[path] * self._lengths.get(path, 0))


def _is_usual_for_text(path: Path) -> bool:
    fit = fit_of(path)
    return fit is not None and fit.role in ("text", "summary") and not fit.only_resembles


def _prose_length(path: Path, values: list[Any], share_filled: float) -> float:
    """The mean length of a column's text; 0 unless its name is usual for text or it plainly holds prose."""
    fit = fit_of(path)
    if fit and fit.role not in ("text", "summary"):
        return 0
    texts = [" ".join(map(str, value)) if isinstance(value, list) and fit else value for value in values]
    texts = [_TAG.sub("", text) for text in texts if isinstance(text, str)]
    length = fmean(map(len, texts)) if texts else 0
    if _is_usual_for_text(path):
        return length
    is_prose = 2 * sum(not _DATA.match(text) for text in texts) > len(values)
    is_long = length >= SHORTEST_PROSE / 4 if fit else length * share_filled >= SHORTEST_PROSE
    return length if is_prose and is_long and may_be_text(path) else 0
