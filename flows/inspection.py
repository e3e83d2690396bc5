"""What a run would read, found in this process: no Prefect, no Dask, no encoder, and nothing is written."""

import random
import time
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import islice
from pathlib import PurePosixPath

from sentopic.core.encoding.coverage import Coverage, default_encoder, main_language
from sentopic.core.encoding.identity import ENGLISH_ENCODER
from sentopic.core.errors import StorageFailure
from sentopic.core.records.archive import Outcome, read_source
from sentopic.core.records.article import Article
from sentopic.core.records.files import File
from sentopic.core.records.record import BadRecord
from sentopic.core.text.codes import ENGLISH
from sentopic.flows.plan import Plan
from sentopic.flows.summary import by_count
from sentopic.infra.fetching import fetched
from sentopic.infra.ledger import Reading

_SECONDS, _LEAST_SECONDS_PER_FILE = 8, 1
_SHOWN = 10
_SAMPLES = 5
_ROLES = ("text", "id", "date", "updated", "title", "url", "outlet")


@dataclass
class FileReport:
    source_file: str = ""
    n_records: int = 0
    is_whole: bool = True  # False if time ran out first
    problem: str | None = None  # why the whole file would be left out
    columns: dict[str, str] = field(default_factory=dict)  # role -> column
    first_date: date | None = None
    last_date: date | None = None
    n_undated: int = 0
    languages: dict[str, int] = field(default_factory=dict)  # articles; "" where a file shows none
    rejects: dict[str, int] = field(default_factory=dict)  # reason -> records
    first_rejects: dict[str, int] = field(default_factory=dict)  # reason -> the first such record

    def count(self, found: Article | BadRecord) -> None:
        self.n_records += 1
        if isinstance(found, BadRecord):
            self.rejects[found.reason] = self.rejects.get(found.reason, 0) + 1
            self.first_rejects.setdefault(found.reason, found.number)
            return
        language = found["language"] or ""
        self.languages[language] = self.languages.get(language, 0) + 1
        if found["published_at"]:
            day = found["published_at"].date()
            self.first_date, self.last_date = min(self.first_date or day, day), max(self.last_date or day, day)
        else:
            self.n_undated += 1


@dataclass(frozen=True)
class Inspection:
    files: list[FileReport]
    n_files_not_reached: int
    n_files_unchanged: int
    other_formats: list[str]
    encoder: str
    languages: dict[str, int]  # articles
    uncovered_languages: list[str]  # whose articles would be set aside
    sample_sentences: list[str]

    def lines(self) -> list[str]:
        sound = [file for file in self.files if not file.problem]
        lines = [f"Files: {len(self.files):,}. Records: {sum(file.n_records for file in sound):,}."]
        if self.n_files_not_reached or not all(file.is_whole for file in sound):
            lines.append(
                f"This is a sample: files read in part {sum(not file.is_whole for file in sound):,}, "
                f"not reached {self.n_files_not_reached:,}. --all reads everything."
            )
        if self.n_files_unchanged:
            lines.append(f"Files that the store has seen, and a run would skip: {self.n_files_unchanged:,}.")
        if self.other_formats:
            lines.append(f"Files in other formats: {len(self.other_formats):,}, such as {self.other_formats[0]}")
        days = [day for file in sound for day in (file.first_date, file.last_date) if day]
        lines += [
            f"Dates: {f'{min(days)} to {max(days)}' if days else 'none'}. "
            f"Undated: {sum(file.n_undated for file in sound):,}.",
            f"Languages: {by_count(self.languages)}.",
            f"Encoder: {self.encoder}.",
        ]
        sections = {
            "Columns": _column_lines(sound),
            "Rejects": self._reject_lines(),
            "Sample sentences": self.sample_sentences,
        }
        for heading, entries in sections.items():
            more = [f"and {len(entries) - _SHOWN:,} more"] * (len(entries) > _SHOWN)
            lines += ["", f"{heading}:", *(f"  {entry}" for entry in [*entries[:_SHOWN], *more] or ["none"])]
        return lines

    def _reject_lines(self) -> list[str]:
        lines = [f"Cannot read {file.source_file}: {file.problem}." for file in self.files if file.problem]
        counts: Counter[str] = Counter()
        examples: dict[str, str] = {}
        for file in self.files:
            counts.update(file.rejects)
            for reason, record in file.first_rejects.items():
                examples.setdefault(reason, f"record {record:,} of {file.source_file}")
        lines += [f"{count:,}: {reason}, first in {examples[reason]}" for reason, count in counts.most_common()]
        return lines + [
            f"{self.languages[code]:,}: {Coverage.REMEDY.format(code)}" for code in self.uncovered_languages
        ]


def inspect_plan(plan: Plan, everything: bool) -> Inspection:
    """Unless it is to read `everything`, it shares some seconds among the files, taken in a fixed random order."""
    readings = random.Random(0).sample(plan.readings, len(plan.readings))
    deadline = time.monotonic() + (float("inf") if everything else _SECONDS)
    reports: list[FileReport] = []
    samples: list[Article] = []
    n_left = len(readings)
    for reading, file in zip(readings, fetched([reading.file for reading in readings]), strict=True):
        if (now := time.monotonic()) > deadline:
            break
        until = now + max((deadline - now) / n_left, _LEAST_SECONDS_PER_FILE)
        found, first_articles = _read(reading, file, until)
        reports += found
        samples += first_articles[: max(_SAMPLES // len(readings), 1)] if len(samples) < _SAMPLES else []
        n_left -= 1

    languages = sum((Counter(report.languages) for report in reports), Counter[str]())
    n_unknown = languages.pop("", 0)
    coverage = plan.base.coverage if plan.base else None
    encoder = plan.settings.encoder or default_encoder(languages)
    main = coverage.main if coverage else main_language(languages)
    languages += Counter({main: n_unknown})
    covered = coverage.languages if coverage else None
    if not plan.settings.encoder and encoder == ENGLISH_ENCODER:  # known without fetching its card
        covered = [ENGLISH]
    return Inspection(
        files=sorted(reports, key=lambda report: report.source_file),
        n_files_not_reached=n_left,
        n_files_unchanged=plan.n_unchanged,
        other_formats=plan.other_formats,
        encoder=encoder,
        languages=dict(languages),
        uncovered_languages=[code for code in languages if covered and code not in covered],
        sample_sentences=_first_sentences(samples, main),
    )


def _read(reading: Reading, file: File, until: float) -> tuple[list[FileReport], list[Article]]:
    reports, report, articles = [], FileReport(), list[Article]()
    try:
        for address, found in read_source(file, reading.options, has_time=lambda: time.monotonic() < until):
            if not isinstance(found, Outcome):
                report.count(found)
                if isinstance(found, dict) and len(articles) < _SAMPLES:
                    articles.append(found)
                continue
            if found.problem:
                reports.append(FileReport(address, problem=found.problem))
            elif report.n_records or not reports or not found.is_whole:  # a zip archive is shown by its members
                reports.append(replace(report, source_file=address, columns=found.columns, is_whole=found.is_whole))
            report = FileReport()
    except StorageFailure as failure:
        return [FileReport(file.address, problem=f"its storage failed ({failure})")], []
    sound = {report.source_file for report in reports if not report.problem}
    return reports, [article for article in articles if article["source_file"] in sound]


def _first_sentences(articles: list[Article], main: str) -> list[str]:
    if not articles:
        return []
    from sentopic.core.text.segment import segment  # spaCy takes seconds to import

    split = (segment([article | {"language": article["language"] or main}])["text"] for article in articles)
    return list(dict.fromkeys(filter(None, (text.as_py() for sentences in split for text in islice(sentences, 2)))))


def _column_lines(files: list[FileReport]) -> list[str]:
    alike: dict[str, list[FileReport]] = {}
    for file in files:
        columns = ", ".join(f"{role} = {file.columns[role]}" for role in _ROLES if role in file.columns)
        alike.setdefault(columns or "none", []).append(file)
    return [
        f"{PurePosixPath(first.source_file).name}{f' and {len(others):,} more' if others else ''} "
        f"(records: {sum(file.n_records for file in (first, *others)):,}): {columns}"
        for columns, (first, *others) in alike.items()
    ]
