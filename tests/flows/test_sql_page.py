"""The queries of docs/sql.md, run as they stand."""

import random
import re
import runpy
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

import pytest

import sentopic

from databases import fetch, new_database  # noqa: F401
from newsroom import SUBJECTS, json_lines, story
from queries import rows

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "sql.md").read_text()
QUERIES = dict(re.findall(r"^### ([^\n]+\?)\n.*?```sql\n(.*?)```", PAGE, re.MULTILINE | re.DOTALL))


def archive():
    """Four months of three outlets and a wire. Two subjects come together, all stray, and one has a burst."""
    rng, (first, second, third) = random.Random(0), SUBJECTS
    usual = [(first, second), (second, first), (third, None), (third, None)]
    plans = [(day, *subjects) for day in range(0, 120, 5) for subjects in usual]
    plans += [(20, second, third)] * 2 + [(50, first, None)] * 20
    for number, (day, subject, aside) in enumerate(plans):
        article = {
            "id": number,
            "text": story(subject, rng) + (f" {story(aside, rng, 3)}" if aside else ""),
            "date": f"{date(2024, 1, 1) + timedelta(day)}T23:30:00Z",
            "url": f"https://{rng.choice('abc')}.example.org/{number}",
            "title": f"Story {number}",
            "section": subject,
        }
        yield article
        if number % 7 == 0:
            yield article | {"id": f"copy-{number}", "url": f"https://wire.example.org/{number}"}


@pytest.fixture(scope="module")
def loaded(run, new_database, tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    (folder / "news.jsonl").write_text(json_lines(archive()))
    run(folder / "news.jsonl", store := folder / "store", topics=3)
    sentopic.track(store, "Bank", ["bank"])
    targets = str(folder / "news.duckdb"), new_database()
    for target in targets:
        sentopic.load(store, target)
    return store, *targets


def roughly(result):
    """The engines round a half differently."""
    return [
        tuple(pytest.approx(float(value), abs=0.11) if isinstance(value, float | Decimal) else value for value in row)
        for row in result
    ]


def plain(result):
    return [tuple(float(value) if isinstance(value, Decimal) else value for value in row) for row in result]


def test_the_page_has_a_dozen_queries_and_todays_ddl():
    assert len(QUERIES) == PAGE.count("```sql") - 2 >= 12
    assert runpy.run_path(str(DOCS / "ddl.py"))["current_page"]() == PAGE, "Run: python docs/ddl.py"


@pytest.mark.slow
@pytest.mark.parametrize("question", QUERIES)
def test_each_query_has_one_answer_on_every_engine(loaded, question):
    store, *targets = loaded
    answer = rows(store, QUERIES[question])
    assert any(None not in row for row in answer)
    for target in targets:
        assert plain(fetch(target, QUERIES[question])) == roughly(answer)


@pytest.mark.slow
def test_this_quarter_against_last_agrees_with_the_sentences_in_postgres(loaded):
    [query] = [query for question, query in QUERIES.items() if "this quarter against last" in question]
    recomputed = """
        SELECT outlet,
            100 * avg((topic_id = 1)::INTEGER) FILTER (WHERE extract(quarter FROM published_at) = 2),
            100 * avg((topic_id = 1)::INTEGER) FILTER (WHERE extract(quarter FROM published_at) = 1),
            count(*) FILTER (WHERE topic_id = 1) AS n
        FROM sentences JOIN documents USING (doc_id) WHERE NOT is_boilerplate GROUP BY outlet ORDER BY n DESC, outlet
    """
    answer = fetch(loaded[2], query)
    assert len(answer) == 4
    assert plain(answer) == roughly(fetch(loaded[2], recomputed))
