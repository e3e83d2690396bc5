"""A source file, whatever it holds, as a stream of articles, bad records and outcomes."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from sentopic.core.errors import UnreadableFile
from sentopic.core.records.article import Article
from sentopic.core.records.articles import ArticleFile, ReadOptions
from sentopic.core.records.files import ZIP, File, ending, members
from sentopic.core.records.formats import ENDINGS, is_hidden, is_readable
from sentopic.core.records.record import BadRecord
from sentopic.core.text.clean import printable


class Outcome(NamedTuple):
    """Follows the records of a file or member. With a `problem`, they are to be dropped."""

    columns: dict[str, str]
    problem: str | None = None
    is_whole: bool = True


Findings = Iterator[tuple[str, Article | BadRecord | Outcome]]


def read_source(file: File, options: ReadOptions, has_time: Callable[[], bool] = lambda: True) -> Findings:
    """Each with the address of its file. A zip archive's own outcome follows those of its members."""
    try:
        yield from (_read_members if ending(file.address) == ZIP else _read_records)(file, options, has_time)
    except UnreadableFile as error:
        yield file.address, Outcome({}, " ".join(printable(str(error)).split()))


def _read_records(file: File, options: ReadOptions, has_time: Callable[[], bool]) -> Findings:
    reader, is_whole = ArticleFile(file, options), True
    for count, record in enumerate(reader):
        if count and not (is_whole := has_time()):
            break
        yield file.address, record
    yield file.address, Outcome(reader.columns, is_whole=is_whole)


def _read_members(archive: File, options: ReadOptions, has_time: Callable[[], bool]) -> Findings:
    passed_over: list[str] = []
    n_read, is_whole = 0, True
    for member in members(archive):
        if is_hidden(name := member.address.removeprefix(f"{archive.address}/")):
            continue
        if not is_readable(name):
            passed_over.append(name)
        elif not n_read or (is_whole := has_time()):
            n_read += 1
            yield from read_source(member, options, has_time)
    if passed_over:
        if not n_read:
            raise UnreadableFile(f"no file in it ends in {ENDINGS}")
        reason = f"members in other formats were passed over: {len(passed_over):,}, such as {passed_over[0]}"
        yield archive.address, BadRecord(1, reason).excerpted()
    yield archive.address, Outcome({}, is_whole=is_whole)
