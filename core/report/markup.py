"""An article in its topics' colours, as HTML for a notebook, where no script may run."""

from html import escape
from itertools import groupby

from sentopic.core.report.palette import NEUTRAL
from sentopic.core.report.room import Row

_NO_TOPIC = {"label": "", "colour": NEUTRAL}


class Markup(str):
    """HTML that a notebook shows as such."""

    def _repr_html_(self) -> str:
        return str(self)


def coloured_article(article: Row, topics: list[Row]) -> Markup:
    by_id = {topic["id"]: topic for topic in topics}
    byline = " · ".join(str(article[name]) for name in ("outlet", "day") if article[name])
    passages = (
        _passage(topic, list(sentences))
        for topic, sentences in groupby(article["sentences"], lambda sentence: by_id.get(sentence[2], _NO_TOPIC))
    )
    # The classes keep a notebook from taking the text between two prices for a formula.
    return Markup(
        '<div class="tex2jax_ignore mathjax_ignore" style="max-width: 52em; line-height: 1.6">'
        f'<h3 dir="auto">{escape(article["title"] or "")}</h3><p>{escape(byline)}</p>{"".join(passages)}</div>'
    )


def _passage(topic: Row, sentences: list[Row]) -> str:
    marks = "".join(
        f'{escape(space)}<span style="background: {topic["colour"]}38">{escape(text)}</span>'
        for space, text, _, _ in sentences
    )
    return (
        '<div style="display: flex; gap: 1em; margin: .5em 0">'
        f'<b style="flex: 0 0 11em; text-align: end; font-size: 85%">{escape(topic["label"])}</b>'
        f'<div dir="auto" style="flex: 1; white-space: pre-line; padding-left: 1em; '
        f'border-left: 4px solid {topic["colour"]}">{marks.strip()}</div></div>'
    )
