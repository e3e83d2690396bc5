"""The report in Chromium, as an analyst uses it."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

import sentopic
from sentopic.core.digest import digest
from sentopic.core.report.sample import MOST_SHARDS
from sentopic.infra.store import Store

from browser import chromium, painted
from made_up import ATTACK, ATTACKING, FINANCE, FOOTBALL, MEDICINE, article, huge_store, make_store, topic
from queries import rows

pytestmark = pytest.mark.slow
VIEWS = ["overview", "topic?topic=0", "trends", "trends?by=month", "articles", "map", "themes", "about"]


@pytest.fixture(scope="module")
def context():
    with chromium(offline=True) as page:
        expect.set_options(timeout=20_000)
        page.context.set_default_timeout(20_000)
        yield page.context


@pytest.fixture
def page(context):
    """It must come to no error, refusal by the security policy or dialog, and ask for nothing but the file."""
    page, troubles = context.new_page(), []
    for event in ("pageerror", "dialog", "console"):
        page.on(event, troubles.append)
    page.on("request", lambda request: request.is_navigation_request() or troubles.append(request))
    yield page
    page.close()
    assert not troubles


@pytest.fixture(scope="module")
def file(varied, tmp_path_factory):
    return Path(sentopic.report(varied, tmp_path_factory.mktemp("page") / "report.html"))


def visit(page, file, view):
    painted(page, f"{file.as_uri()}#{view}")
    return page.locator("main")


def colour_of(locator):
    return locator.evaluate("element => getComputedStyle(element).getPropertyValue('--colour')")


def test_from_the_overview_to_a_topic_to_its_passage_in_an_article_and_back(page, file):
    main = visit(page, file, "")
    expect(main.locator("li.row")).to_have_count(5)
    expect(main.locator(".card").first).to_contain_text("20 Feb 2024Medicine")
    page.get_by_role("searchbox").fill("NURSE")
    main.locator("li.row").get_by_role("link").click()
    expect(main.locator("h1")).to_have_text("Medicine")
    for title, text in {
        "Words": "ward",
        "Main sources": "medicine.example",
        "Neighbours": "Nearest",
        "Trend": "Feb",
    }.items():
        expect(main.locator("section", has=page.get_by_role("heading", name=title, exact=True))).to_contain_text(text)
    passage = main.locator("blockquote").first.inner_text()
    page.get_by_role("link", name="Read in the article").first.click()
    assert passage.startswith(main.locator(".sought").inner_text())
    page.go_back()
    expect(main.locator("h1")).to_have_text("Medicine")


@pytest.mark.parametrize(("unit", "start"), [("Day", "2024-02-06"), ("Week", "2024-02-05"), ("Month", "2024-02-01")])
def test_a_point_shows_sentences_behind_it_and_the_query_for_the_rest(page, file, varied, unit, start):
    main = visit(page, file, f"trends?topic={FINANCE}&by=year")
    page.get_by_role("link", name=unit, exact=True).click()
    expect(main).to_contain_text(f"each {unit.lower()}’s")
    main.locator(f"[data-start='{start}']").click()
    expect(main.locator(".chosen")).to_have_attribute("data-start", start)
    expect(main).to_contain_text("meant the same only since 20 Jan 2024")
    behind = [text for _, _, text in rows(varied, main.locator("pre").text_content())]
    expect(main.locator(".behind .note")).to_contain_text(f"{len(behind)} of")
    assert set() < set(main.locator("blockquote").all_inner_texts()) <= set(behind)


def test_the_keyboard_moves_along_a_trend_to_a_stray_date(page, file):
    main = visit(page, file, f"trends?topic={FINANCE}&by=day&at=2024-01-02")
    main.locator(".chart").focus()
    for key, day in [("ArrowRight", "3 Jan 2024"), ("End", "31 Dec 9999"), ("ArrowLeft", "10 Mar 2024")]:
        page.keyboard.press(key)
        expect(main.locator(".behind h3")).to_have_text(day)
    assert main.locator(".chosen .reach").bounding_box()["width"] > 10


def test_the_reader_colours_each_sentence_by_its_topic(page, file):
    colours = [colour_of(visit(page, file, f"topic?topic={n}").locator("h1 .swatch")) for n in (FOOTBALL, FINANCE)]
    main = visit(page, file, "articles")
    page.get_by_role("searchbox").fill("rates rose")
    main.locator(".shelf li").get_by_role("link").click()
    sentences = main.locator(".sentence")
    expect(sentences).to_have_text(["😀𝕏 Goal!", "😀 Rates rose.", "Hush.", "Subscribe to our newsletter.", "By Al."])
    assert [colour_of(sentence) for sentence in sentences.all()[:2]] == colours
    painted = sentences.evaluate_all("all => all.map(one => getComputedStyle(one).backgroundImage)")
    assert (len(set(painted)), painted[2], painted[3]) == (4, "none", "none")
    expect(page.get_by_role("link", name="Original")).to_have_attribute("href", "https://example.org/mixed")
    expect(visit(page, file, f"articles?article={digest('arabic')}").locator(".passage p")).to_have_css(
        "direction", "rtl"
    )


def test_a_dot_on_the_map_tells_its_sentence_and_opens_it(page, file):
    main = visit(page, file, "map")
    main.locator(".legend").get_by_role("link", name="Medicine").click()
    expect(main.locator(".place")).to_have_text(["Medicine"])
    main.locator(".place").hover(force=True)
    text = page.locator("#tip p").inner_text()
    page.mouse.down()
    page.mouse.up()
    expect(main.locator(".passage", has=page.locator(".sought")).locator(".label")).to_have_text("Medicine")
    expect(main.locator(".sought")).to_have_text(text)


def test_the_themes_are_those_of_the_hierarchy(page, file, varied):
    query = """SELECT any_value(theme), list(topic_id ORDER BY position) FROM topic_hierarchy WHERE theme != 'Hidden'
        GROUP BY theme_id ORDER BY min(position)"""
    shown = [
        (theme.locator("h2").text_content(), [int(a.get_attribute("href")[-1]) for a in theme.locator("a").all()])
        for theme in visit(page, file, "themes").locator(".theme").all()
    ]
    assert shown == rows(varied, query)


def test_markup_stays_text_in_every_view_and_a_narrow_screen_needs_no_sideways_scrolling(page, file):
    page.set_viewport_size({"width": 360, "height": 700})
    attacks = [f"topic?topic={ATTACKING}", f"trends?topic={ATTACKING}", f"articles?article={digest('attack')}"]
    for view in [*VIEWS, "constructor", "trends?by=constructor&topic=x", "topic", "articles?article=x", *attacks]:
        main = visit(page, file, view)
        assert main.locator("img, script, [href^=javascript]").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), view
        assert view not in attacks or ATTACK in main.text_content()
    assert main.locator("h1").text_content() == ATTACK


def test_it_works_in_a_sandboxed_frame_as_mlflow_shows_it(page, file):
    page.set_content("<iframe sandbox=allow-scripts width=1000 height=600></iframe>")
    show = "(frame, text) => { frame.src = URL.createObjectURL(new Blob([text], {type: 'text/html'})) }"
    page.locator("iframe").evaluate(show, file.read_text())
    frame = page.frame_locator("iframe")
    frame.get_by_role("link", name="Medicine", exact=True).click()
    expect(frame.locator("h1")).to_have_text("Medicine")


@pytest.mark.parametrize(
    ("shards", "message"),
    [([], "The store has no articles"), ([[article("a", [("One.", 0)])]], "No article has a date")],
)
def test_a_store_with_next_to_nothing(page, tmp_path, shards, message):
    store = make_store(tmp_path / "store", [topic(0, "All", words=[])], shards)
    file = Path(sentopic.report(store, tmp_path / "report.html"))
    texts = {view: visit(page, file, view).inner_text() for view in VIEWS}
    assert message in texts["trends"]
    assert not [text for text in texts.values() if {"NaN%", "undefined", "null"} & set(text.split())]


def test_a_huge_store_gives_a_small_file_from_few_shards_and_says_so(page, tmp_path, monkeypatch):
    store, read, kinds = huge_store(tmp_path / "store", n_topics=400, years=3), Store.read, []
    monkeypatch.setattr(Store, "read", lambda self, file, *rest: kinds.append(file.kind) or read(self, file, *rest))
    file = Path(sentopic.report(store, tmp_path / "report.html"))
    assert file.stat().st_size < 10**7
    assert kinds.count("embeddings") < kinds.count("sentences") == MOST_SHARDS
    for view in VIEWS:
        expect(visit(page, file, view).locator("h1")).to_be_visible()
    expect(page.locator("main")).to_contain_text("of the 180,075 articles: the newest")
    expect(visit(page, file, f"trends?topic={MEDICINE}&by=day")).to_contain_text("of 1,096 days")
    expect(visit(page, file, "trends?by=month&at=1996-06-01&topic=5").locator("pre")).to_be_attached()
