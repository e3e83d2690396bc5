"""The plots for a notebook."""

import pytest
from selectolax.lexbor import LexborHTMLParser

from sentopic import Plots, SentopicError

from made_up import ATTACK, FINANCE, HIDDEN, MEDICINE, article, make_store, topic
from queries import rows

pytestmark = pytest.mark.filterwarnings("ignore:Glyph")


@pytest.fixture(scope="module")
def plots(varied):
    return Plots(varied)


@pytest.mark.parametrize("name", ["overview", "trends", "map", "hierarchy"])
def test_each_shows_in_a_notebook_though_a_label_looks_like_a_formula(plots, name):
    figure = getattr(plots, name)()
    assert figure._repr_png_().startswith(b"\x89PNG")
    texts = {text.get_text() for text in figure.findobj(lambda artist: hasattr(artist, "get_text"))}
    assert "Finance" in texts
    assert "Secret" not in texts


def test_the_columns_are_the_shares_of_the_trends_table(varied, plots):
    query = """SELECT sum(n_sentences) / sum(day_sentences) FROM topic_trends WHERE topic_id = 1
        GROUP BY date_trunc('week', day) ORDER BY min(day)"""
    [axes] = plots.trends(FINANCE, by="week").axes
    assert [(bar.get_height(),) for bar in axes.containers[0]] == rows(varied, query)
    assert axes.get_title("right") == "Comparable since 2024-01-20"


def test_an_article_has_the_colours_of_the_plots_and_stays_text(plots):
    marks = LexborHTMLParser(plots.article("https://example.org/mixed")._repr_html_()).css("span")
    [bar] = plots.overview(FINANCE).axes[0].containers[0]
    colour = bytes(round(255 * part) for part in bar.get_facecolor()[:3]).hex()
    assert [mark.text() for mark in marks if colour in mark.attributes["style"]] == ["😀 Rates rose."]
    attack = LexborHTMLParser(plots.article("attack"))
    assert (attack.css("img, script"), attack.css_first("h3").text()) == ([], ATTACK)


def test_mistakes_are_named(plots, tmp_path):
    undated = Plots(make_store(tmp_path, [topic(0, "All")], [[article("a", [("One.", 0)])]]))
    for call, message in [
        (lambda: plots.trends(by="fortnight"), "by day, week, month or year"),
        (lambda: plots.map([MEDICINE, HIDDEN]), "Topic 4 is unknown, hidden or empty"),
        (lambda: plots.overview("Finance"), "Topic 'Finance' is unknown"),
        (lambda: plots.hierarchy([]), "no topic to draw"),
        (lambda: plots.article("none"), "No article has"),
        (undated.trends, "no trends"),
    ]:
        with pytest.raises(SentopicError, match=message):
            call()
