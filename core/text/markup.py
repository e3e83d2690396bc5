"""HTML inside a text field. Whatever only looks like it, such as the ticker <BP> or x < y, stays."""

import html
import re
from collections import Counter

from resiliparse.extract.html2text import extract_plain_text

_BLOCKS = (
    "address article aside blockquote body caption center dd details div dl dt fieldset figcaption footer form "
    "h1 h2 h3 h4 h5 h6 header hr html li main nav ol p pre section summary table tbody tfoot thead tr ul"
)
_INLINE = (
    "a abbr area audio b base bdi big cite code col colgroup del em embed font head i img input ins label link mark "
    "meta nobr picture q s small source span strike strong sub sup time track tt u var video wbr"
)
_UNSEEN = "button figure iframe noscript script style svg"
# Each tag's plainest equivalent. Flat markup keeps paragraphs apart, and cannot be nested too deeply.
_EQUIVALENTS = {
    **dict.fromkeys(_BLOCKS.split(), "<p>"),
    **dict.fromkeys(_INLINE.split(), ""),
    **{"br": "<br>", "td": " ", "th": " "},
}

_TAG = re.compile(r"""<(?P<closes>/?)(?P<name>[A-Za-z][\w:-]*+)(?P<attributes>(?:\s(?:="[^"<]*+"|[^<>])*+|/)?)>""")
_DECLARATION = re.compile(r"<!\[CDATA\[|\]\]>|<!--(?:(?!<!--).)*?-->|<(?:!doctype|\?xml)[^<>]*>", re.I | re.DOTALL)
_CUT_OFF_TAG = re.compile(r"<[a-z]\w*\s+[\w-]+=[^<>]*$")
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|[A-Za-z]\w{1,30});")  # not the &copy= of a URL
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")
_MOST_ESCAPINGS = 3  # feeds escape their HTML, and exports of feeds escape it again


def without_markup(text: str) -> str:
    for _ in range(_MOST_ESCAPINGS):
        before = text
        if "<" in text:
            text = _without_tags(_CUT_OFF_TAG.sub("", _DECLARATION.sub("", text)))
        if "&" in text:
            text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
        if text == before:
            break
    return text


def _without_tags(text: str) -> str:
    found = list(_TAG.finditer(text))
    closed = {tag["name"].lower() for tag in found if tag["closes"]}
    tags = [tag for tag in found if _is_html(tag, closed)]
    if not tags:
        return text
    n_open = Counter(tag["name"].lower() for tag in tags if not tag["closes"])
    n_open.subtract(tag["name"].lower() for tag in tags if tag["closes"])
    # An element that is never closed would take the rest of the text with it. That is right only for code.
    unseen = {name for name in _UNSEEN.split() if n_open[name] <= 0} | {"script", "style"}
    equivalents = [_equivalent(tag, unseen) for tag in tags]
    line_end = " " if {"<p>", "<br>"} & set(equivalents) else "<br>"  # inline tags leave the layout to the lines
    starts, ends = [0, *(tag.end() for tag in tags)], [*(tag.start() for tag in tags), len(text)]
    flat = "".join(
        _BLANK_LINE.sub("<p>", html.escape(text[start:end], quote=False)).replace("\n", line_end) + equivalent
        for start, end, equivalent in zip(starts, ends, [*equivalents, ""], strict=True)
    )
    return str(extract_plain_text(f"<body>{flat}", skip_elements=["template"]))


def _is_html(tag: re.Match[str], closed: set[str]) -> bool:
    name, attributes = tag["name"].lower(), tag["attributes"].strip()
    if attributes:  # neither <Time Inc> nor a<b and c>d
        return (
            attributes == "/"
            or bool(re.search(r"\w\s*=\s*[\"'\w/#]", attributes))
            or (name in closed and len(name) > 1)
        )
    if name in closed or name not in _EQUIVALENTS:
        return name in closed
    before, after = tag.string[tag.start() - 1 : tag.start()], tag.string[tag.end() : tag.end() + 1]
    is_ticker = tag["name"].isupper() and (before.isspace() or before == "(") and not after.isalnum()  # Du Pont <DD>
    return not is_ticker


def _equivalent(tag: re.Match[str], unseen: set[str]) -> str:
    name = tag["name"].lower()
    return f"<{tag['closes']}template>" if name in unseen else _EQUIVALENTS.get(name, "")
