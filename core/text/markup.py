"""HTML inside a text field. Whatever only looks like it, such as the ticker <BP> or x < y, stays."""

import html
import re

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

_ATTRIBUTES = r"""(?:\s++[\w:.-]++(?:\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]++))?+)*+"""
_TAG = re.compile(rf"<(?P<closes>/?)(?P<name>[A-Za-z][\w:-]*+)(?P<attributes>{_ATTRIBUTES})\s*+/?>")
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
    equivalents = [_equivalent(tag, closed) for tag in tags]
    line_end = " " if {"<p>", "<br>"} & set(equivalents) else "<br>"  # inline tags leave the layout to the lines
    starts, ends = [0, *(tag.end() for tag in tags)], [*(tag.start() for tag in tags), len(text)]
    flat = "".join(
        _BLANK_LINE.sub("<p>", html.escape(text[start:end], quote=False)).replace("\n", line_end) + equivalent
        for start, end, equivalent in zip(starts, ends, [*equivalents, ""], strict=True)
    )
    return str(extract_plain_text(f"<body>{flat}", skip_elements=["template"]))


def _is_html(tag: re.Match[str], closed: set[str]) -> bool:
    name = tag["name"].lower()
    if tag["attributes"]:
        return "=" in tag["attributes"] or (name in closed and len(name) > 1)  # neither <Time Inc> nor a<b and c>d
    if name in closed or name not in _EQUIVALENTS:
        return name in closed or name in ("script", "style")
    before, after = tag.string[tag.start() - 1 : tag.start()], tag.string[tag.end() : tag.end() + 1]
    is_ticker = tag["name"].isupper() and before.isspace() and not after.isalnum()  # Du Pont <DD> said
    return "/" in tag[0] or not is_ticker


def _equivalent(tag: re.Match[str], closed: set[str]) -> str:
    name = tag["name"].lower()
    if name in closed and name in _UNSEEN.split():
        return f"<{tag['closes']}template>"
    if name in ("script", "style"):  # cut off before its end
        return "<template>"
    return _EQUIVALENTS.get(name, "")
