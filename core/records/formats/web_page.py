"""HTML pages: the article, without the site around it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from resiliparse.extract.html2text import extract_plain_text
from selectolax.lexbor import LexborHTMLParser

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
        "time[datetime]:not(header *, nav *, aside *, footer *)",
    ],
    "updated": ["meta[property='article:modified_time']", "@dateModified"],
}
_AROUND_THE_TEXT = ["nav", "aside", "footer", "h1", "time:only-child", "figure", "figcaption", "button"]
_TOO_DEEP = " > ".join("*" * MAX_HTML_NESTING)
_SHORTEST_PARAGRAPH = 80
_END_OF_A_SENTENCE = re.compile(r"[.!?。！？؟।…]\W{0,3}$")


def read(file: File) -> Records:
    with file.open() as stream:
        content = stream.read(MAX_RECORD_CHARACTERS)
    page = read_page(1, content)
    yield Record(1, {"id": stem(file.address)} | page.fields) if isinstance(page, Record) else page


def read_page(number: int, content: bytes, encoding: str | None = None) -> Record | BadRecord:
    if len(content) >= MAX_RECORD_CHARACTERS:
        return BadRecord(number, TOO_LARGE)
    html = decoded(content, encoding)
    tree = LexborHTMLParser(html)  # Resiliparse's own trees must not meet another thread, as Dask's profiler makes them
    if tree.css_first(_TOO_DEEP) is not None:
        return BadRecord(number, f"its elements are nested over {MAX_HTML_NESTING} deep")
    described = dict(_linked_data(tree))
    fields = {
        name: next(filter(None, (_look_up(place, tree, described) for place in places)), None)
        for name, places in _PLACES.items()
    }
    heading = _look_up("h1", tree, {})
    if heading and heading in (title := fields["title"] or "") and 3 * len(heading) > len(title):  # Headline | Daily
        fields["title"] = heading
    return Record(number, {name: value for name, value in fields.items() if value} | {"text": _main_text(html, tree)})


def prose(text: str) -> str:
    """From its first line of running text to its last, with a paragraph for each line. The rest is menus."""
    lines = [line for line in map(str.strip, text.splitlines()) if line]
    running = [
        place for place, line in enumerate(lines) if len(line) >= _SHORTEST_PARAGRAPH or _END_OF_A_SENTENCE.search(line)
    ]
    return "\n\n".join(lines[running[0] : running[-1] + 1] if running else lines)


def _main_text(html: str, tree: LexborHTMLParser) -> str:
    # An element that says it is the article is believed if it has most of the text. Teasers say so too.
    in_paragraphs = sum(len(paragraph.text(strip=True)) for paragraph in tree.css("p"))
    articles = tree.css("article:has(h1)") or tree.css("article:not([class*='comment'], [id*='comment'] *)")
    longest = sorted(articles, key=lambda element: len(element.text()))[-1:]
    for marked in filter(None, (tree.css("[itemprop='articleBody']:not([itemprop='articleBody'] *)"), longest)):
        text = _extracted("".join(element.html or "" for element in marked))
        if 2 * len(text) > in_paragraphs > 0:
            return text
    return _extracted(html) or _extracted(html, main_content=False)


def _extracted(html: str, main_content: bool = True) -> str:
    options: dict[str, Any] = {"list_bullets": False, "alt_texts": False, "comments": False}
    return prose(extract_plain_text(html, main_content=main_content, skip_elements=_AROUND_THE_TEXT, **options))


def _look_up(place: str, tree: LexborHTMLParser, described: dict[str, str]) -> str | None:
    if place.startswith("@"):
        return described.get(place[1:])
    if (element := tree.css_first(place)) is None:
        return None
    values = (element.attributes.get(name) for name in ("content", "href", "datetime"))
    return " ".join(next(filter(None, values), element.text()).split())


def _linked_data(tree: LexborHTMLParser) -> Iterator[tuple[str, str]]:
    objects: list[dict[str, Any]] = []
    for script in tree.css("script[type='application/ld+json']"):
        with suppress(ValueError, RecursionError):
            json.loads(script.text(), strict=False, object_hook=objects.append)
    article = next((fields for fields in objects if "headline" in fields), None)
    for fields in [article] if article else objects:
        yield from ((name, value) for name, value in fields.items() if isinstance(value, str))
