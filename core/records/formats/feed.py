"""RSS and Atom."""

import io
import re
from typing import Any

import feedparser

from sentopic.core.errors import UnreadableFile
from sentopic.core.records.decoding import decoded
from sentopic.core.records.files import File
from sentopic.core.records.limits import MAX_FEED_BYTES
from sentopic.core.records.record import Record, Records

_END = re.compile(r"</(?:\w+:)?(?:rss|feed|RDF)\s*>")
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def read(file: File) -> Records:
    with file.open() as stream:
        content = stream.read(MAX_FEED_BYTES + 1)
    if len(content) > MAX_FEED_BYTES:
        raise UnreadableFile(f"it is a feed of over {MAX_FEED_BYTES:,} bytes. Split it")
    text = _NOT_IN_XML.sub("", decoded(content)).strip()
    feed = feedparser.parse(
        io.BytesIO(text.encode()),  # a string could be taken for an address, and fetched
        response_headers={"content-type": "application/xml; charset=utf-8"},
        sanitize_html=False,
        resolve_relative_uris=False,
    )
    if not feed.get("version"):
        raise UnreadableFile("it is neither an RSS nor an Atom feed")
    if feed.bozo and not _END.search(text):  # the parser forgives this as it does a bare &
        raise UnreadableFile("it is cut short")
    for number, entry in enumerate(feed.entries, start=1):
        yield Record(number, {name: value for name, value in _fields(entry, feed.feed).items() if value})


def _fields(entry: Any, feed: Any) -> dict[str, Any]:
    given = dict(entry)  # without the parser's stand-ins, such as `published` for `updated`
    bodies = [content["value"] for content in given.get("content", [])]
    body = max([*bodies, given.get("summary", "")], key=len)
    return {
        **{name: given.get(name) for name in ("id", "title", "link", "published", "updated", "author")},
        "content": body,
        "summary": given.get("summary") != body and given.get("summary"),
        "outlet": given.get("source", {}).get("title") or feed.get("title"),
        "tags": [tag["term"] for tag in given.get("tags", [])],
    }
