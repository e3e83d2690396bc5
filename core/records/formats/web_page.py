"""HTML pages: the article, without the site around it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.html import HTMLTree

from sentopic.core.records.decoding import decoded
from sentopic.core.records.files import File, stem
from sentopic.core.records.limits import MAX_HTML_NESTING, MAX_RECORD_CHARACTERS, TOO_LARGE
from sentopic.core.records.record import BadRecord, Record, Records

# Where each field may stand, best first. A name that starts with @ is one of schema.org's, in JSON-LD.
_PLACES = {
    "title": ["meta[property='og:title']", "@headline", "article h1", "main h1", "title", "h1"],
    "url": ["link[rel='canonical']", "meta[property='og:url']"],
    "outlet": ["meta[property='og:site_name']"],
    "author": ["meta[name='author']"],
    "description": ["meta[property='og:description']", "meta[name='description']"],
    "date": [
        "meta[property='article:published_time'], meta[name='article:published_time']",
        "@datePublished",
        "[itemprop='datePublished']",
        "meta[name='date' i], meta[name='pubdate' i], meta[name='publish-date' i], meta[name='dc.date' i]",
        "article time[datetime]",
        "time[datetime]",
    ],
    "updated": ["meta[property='article:modified_time']", "@dateModified"],
}
_AROUND_THE_TEXT = ["nav", "aside", "footer", "h1", "time:only-child", "figure", "figcaption", "button"]
_TOO_DEEP = " > ".join("*" * MAX_HTML_NESTING)
_SHORTEST_PARAGRAPH = 80
_END_OF_A_SENTENCE = re.compile(r"[.!?。！？؟।…]\W{0,3}$")

_Tree = Any  # its stubs let every node be None


def read(file: File) -> Records:
    with file.open() as stream:
        content = stream.read(MAX_RECORD_CHARACTERS)
    page = read_page(1, content)
    yield Record(1, {"id": stem(file.address)} | page.fields) if isinstance(page, Record) else page


def read_page(number: int, content: bytes) -> Record | BadRecord:
    if len(content) >= MAX_RECORD_CHARACTERS:
        return BadRecord(number, TOO_LARGE)
    tree: _Tree = HTMLTree.parse(decoded(content))
    if tree.document.query_selector(_TOO_DEEP) is not None:
        return BadRecord(number, f"its elements are nested over {MAX_HTML_NESTING} deep")
    described = dict(_linked_data(tree))
    fields = {
        name: next(filter(None, (_look_up(place, tree, described) for place in places)), None)
        for name, places in _PLACES.items()
    }
    heading = _look_up("h1", tree, {})
    if heading and (fields["title"] or "").startswith(heading):  # "Headline | The Daily"
        fields["title"] = heading
    return Record(number, {name: value for name, value in fields.items() if value} | {"text": _main_text(tree)})


def prose(text: str) -> str:
    """From its first line of running text to its last, with a paragraph for each line. The rest is menus."""
    lines = [line for line in map(str.strip, text.splitlines()) if line]
    running = [
        place for place, line in enumerate(lines) if len(line) >= _SHORTEST_PARAGRAPH or _END_OF_A_SENTENCE.search(line)
    ]
    return "\n\n".join(lines[running[0] : running[-1] + 1] if running else lines)


def _main_text(tree: _Tree) -> str:
    def text_of(page: HTMLTree | str, is_guessed: bool) -> str:
        options: dict[str, Any] = {
            "list_bullets": False,
            "alt_texts": False,
            "comments": False,
            "skip_elements": _AROUND_THE_TEXT,
        }
        return prose(extract_plain_text(page, main_content=is_guessed, **options))

    whole = text_of(tree, is_guessed=True) or text_of(tree, is_guessed=False)
    # An element that says it is the article is believed if it has most of the text. Teasers say so too.
    for selector in ("[itemprop='articleBody']", "article"):
        marked = max(tree.document.query_selector_all(selector), key=lambda element: len(element.text), default=None)
        if marked is not None and 2 * len(text := text_of(marked.html, is_guessed=True)) > len(whole):
            return text
    return whole


def _look_up(place: str, tree: _Tree, described: dict[str, str]) -> str | None:
    if place.startswith("@"):
        return described.get(place[1:])
    if (element := tree.document.query_selector(place)) is None:
        return None
    values = (element.getattr(name) for name in ("content", "href", "datetime"))
    return " ".join(next(filter(None, values), element.text).split())


def _linked_data(tree: _Tree) -> Iterator[tuple[str, str]]:
    objects: list[dict[str, Any]] = []
    for script in tree.document.query_selector_all("script[type='application/ld+json']"):
        with suppress(ValueError, RecursionError):
            json.loads(script.text, strict=False, object_hook=objects.append)
    article = next((fields for fields in objects if "headline" in fields), None)
    for fields in [article] if article else objects:
        yield from ((name, value) for name, value in fields.items() if isinstance(value, str))
