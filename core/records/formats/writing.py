"""Plain text and Markdown: one article per file."""

import re
from typing import Any

import cmarkgfm
import yaml

from sentopic.core.records.decoding import decoded
from sentopic.core.records.files import File, ending, stem
from sentopic.core.records.limits import MAX_RECORD_CHARACTERS
from sentopic.core.records.record import BadRecord, Record, Records
from sentopic.core.text.clean import printable
from sentopic.core.text.given import text_problem

_FRONT_MATTER = re.compile(r"\s*---[^\S\n]*\n(.{0,8000}?)\n---[^\S\n]*(?:\n|\Z)", re.DOTALL)
_HEADLINE = re.compile(r"<h1>(.*)</h1>")


def read(file: File) -> Records:
    with file.open() as stream:
        text = re.sub(r"\r\n?", "\n", decoded(stream.read(MAX_RECORD_CHARACTERS)))
    if problem := text_problem(text):
        yield BadRecord(1, f"its text {problem}", text)
    else:
        fields = {"text": text} if ending(file.address) == ".txt" else _from_markdown(text)
        yield Record(1, {"id": stem(file.address)} | fields)


def _from_markdown(text: str) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    if (front := _FRONT_MATTER.match(text)) and (fields := _front_matter(front[1])):
        text = text[front.end() :]
    html = cmarkgfm.markdown_to_html_with_extensions(  # with its HTML, which is cleaned as any other is
        printable(text), cmarkgfm.Options.CMARK_OPT_UNSAFE, ["table", "strikethrough"]
    )
    if headline := _HEADLINE.match(html):
        fields, html = {"title": headline[1]} | fields, html[headline.end() :]
    return fields | {"text": html}


def _front_matter(source: str) -> dict[str, Any]:
    try:
        if "*" in source and any(
            isinstance(token, yaml.AliasToken) for token in yaml.scan(source)
        ):  # they can multiply without end
            return {}
        fields = yaml.load(source, yaml.CBaseLoader)  # only strings, so that 007 stays 007
    except (yaml.YAMLError, RecursionError):
        return {}
    return fields if isinstance(fields, dict) else {}
