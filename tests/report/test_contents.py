"""What the report holds, against the store's tables."""

import random
from collections import Counter, defaultdict
from datetime import date, timedelta
from itertools import combinations
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sentopic
from sentopic import SentopicError
from sentopic.cli import main
from sentopic.core.report import room
from sentopic.core.report.articles import LONGEST_ARTICLE
from sentopic.core.report.palette import colours
from sentopic.core.report.projection import principal_components
from sentopic.core.report.sample import MOST_SHARDS, chosen_shards
from sentopic.core.report.trends import trend
from sentopic.infra.locations import filesystem
from sentopic.infra.reporting.file import report_page
from sentopic.infra.snapshot import Snapshot

from made_up import ATTACK, FINANCE, HIDDEN, MEDICINE, PLUG, article, contents_of, make_store, topic
from processes import command
from queries import rows

STARTS = {
    "day": lambda day: day,
    "week": lambda day: day - timedelta(day.weekday()),
    "month": lambda day: day.replace(day=1),
    "year": lambda day: day.replace(month=1, day=1),
}


@pytest.fixture(scope="module")
def page(varied):
    return report_page(Snapshot.of(varied))


@pytest.fixture(scope="module")
def contents(page):
    return contents_of(page)


def test_topics_are_those_with_sentences_but_the_hidden(varied, page, contents):
    query = "SELECT topic_id, n_sentences, n_documents FROM topics WHERE n_sentences > 0 AND status != 'hidden'"
    assert {(t["id"], t["n_sentences"], t["n_documents"]) for t in contents["topics"]} == set(rows(varied, query))
    assert contents["topics"][-1]["status"] == "background"
    assert b"Secret" not in page
    assert HIDDEN not in {row[0] for row in contents["quotes"] + contents["sources"] + contents["map"]["names"]}
    assert (contents["facts"]["n_hidden"], contents["facts"]["last_day"]) == (1, "2024-03-10")


def test_quotes_are_sentences_of_their_topic_and_day_and_every_point_has_some(varied, contents):
    query = """SELECT topic_id, published_at::DATE::TEXT, sentences.text, doc_id, sentence_index
        FROM sentences JOIN documents USING (doc_id) WHERE NOT is_boilerplate AND published_at IS NOT NULL"""
    sentences = {row for row in rows(varied, query) if row[0] != HIDDEN}
    quotes = {tuple(quote[:5]) for quote in contents["quotes"]}
    assert quotes <= sentences
    assert {quote[:2] for quote in quotes} == {sentence[:2] for sentence in sentences}


def test_sources_are_the_outlets_shares(varied, contents):
    query = """SELECT outlet, count(*) FILTER (topic_id = 1), count(*) FROM sentences JOIN documents USING (doc_id)
        WHERE outlet LIKE '%.example' GROUP BY 1 ORDER BY 2 DESC"""
    counts = rows(varied, query)
    expected = [[FINANCE, name, round(n / sum(c[1] for c in counts), 4), round(n / of, 4)] for name, n, of in counts]
    assert [source for source in contents["sources"] if source[0] == FINANCE] == expected


def test_articles_are_cut_at_code_points(varied, contents):
    texts = {
        one["doc_id"]: "".join(space + text for space, text, *_ in one["sentences"]) for one in contents["articles"]
    }
    assert texts == dict(rows(varied, "SELECT doc_id, text FROM documents"))
    [mixed] = [one for one in contents["articles"] if one["title"] == "Mixed"]
    assert [(text, topic_id) for _, text, topic_id, _ in mixed["sentences"][1:4:2]] == [
        ("😀 Rates rose.", 1),
        (PLUG, None),
    ]


def test_text_cannot_leave_its_element(page, contents):
    assert page.count(b"</script") == page.count(b"<script") == 2
    assert not [markup for markup in (b"<!--", b"<img", b"<varied>", b"javascript:") if markup in page]
    assert ATTACK in {one["title"] for one in contents["articles"]}


def test_points_lie_by_their_own_sentences(contents):
    places = defaultdict(list)
    for x, y, number, index in contents["map"]["points"]:
        places[contents["articles"][number]["sentences"][index][2]].append((x, y))
    middles = {topic_id: place for topic_id, *place in contents["map"]["names"] if topic_id <= MEDICINE}
    for topic_id in middles:
        distances = np.linalg.norm(np.array(places[topic_id])[:, None] - list(middles.values()), axis=2)
        assert set(distances.argmin(axis=1)) == {list(middles).index(topic_id)}


def test_principal_components_against_a_singular_value_decomposition():
    vectors = np.random.default_rng(0).normal(size=(300, 20)) * np.linspace(3, 1, 20) + 1
    x = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    u, s, _ = np.linalg.svd(x - x.mean(axis=0), full_matrices=False)
    coordinates, variance = principal_components(vectors)
    assert coordinates * np.sign(coordinates[0] * u[0, :2]) == pytest.approx(u[:, :2] * s[:2], abs=1e-4)
    assert variance == pytest.approx(s[:2] ** 2 / (s**2).sum(), rel=1e-4)


@pytest.fixture(scope="module")
def database():
    with duckdb.connect() as connection:
        yield connection


@settings(max_examples=30)
@given(
    counts=st.dictionaries(
        st.dates(date(2023, 12, 1), date(2024, 3, 9)) | st.dates(), st.tuples(*[st.integers(0, 9)] * 3), min_size=1
    ),
    unit=st.sampled_from(list(STARTS)),
)
def test_period_sums_against_a_loop(database, counts, unit):
    cells = [
        {"day": day, "topic_id": topic_id, "n_sentences": n, "day_sentences": sum(own) + 1}
        for day, own in counts.items()
        for topic_id, n in enumerate(own)
    ]
    database.register("topic_trends", pa.Table.from_pylist(cells))
    sums = defaultdict(Counter)
    for day, own in counts.items():
        sums[STARTS[unit](day)].update(dict(enumerate(own), total=sum(own) + 1))
    periods = trend(database, unit, [2, 0])["periods"]
    expected = [(start, own["total"], [own[2], own[0]]) for start, own in sorted(sums.items())]
    assert [(period["start"], period["total"], period["counts"]) for period in periods] == expected
    assert set(np.diff([period["slot"] for period in periods])) <= {1, 2, 3, 4}


def test_the_shards_read_are_few_and_hold_the_newest_and_the_bursts():
    days = [date(2000, 1, 1) + timedelta(3 * n) for n in range(3000)]
    random.Random(0).shuffle(days)
    chosen = sorted(days[place] for place in chosen_shards(days, [date(2000, 1, 30), date.max]))
    assert len(chosen) == MOST_SHARDS
    assert {min(days), date(2000, 1, 31), max(days)} <= set(chosen)
    assert np.diff(chosen).max() < timedelta(400)
    assert chosen_shards([None, date.max, None], []) == [0, 1, 2]


def test_forty_topics_can_be_told_apart():
    rgb = [np.array(list(bytes.fromhex(colour[1:]))) for colour in colours([n // 5 for n in range(40)])]
    assert min(np.linalg.norm(one - other) for one, other in combinations(rgb, 2)) > 12
    assert np.linalg.norm(np.diff(rgb, axis=0), axis=1).min() > 50


def test_each_part_keeps_to_its_room_and_they_add_up_to_under_ten_megabytes(varied, page, contents, monkeypatch):
    assert sum(room.ROOM.values()) + len(page) - len(room.serialised(contents).encode()) < 9_900_000
    for part in room.ROOM:
        monkeypatch.setitem(room.ROOM, part, 1300)
    small = contents_of(report_page(Snapshot.of(varied)))
    parts = [small[part] for part in ("topics", "examples", "quotes", "articles")]
    parts += [small["map"]["points"], small["trends"]["day"]["periods"]]
    assert all(0 < len(room.serialised(part).encode()) <= 1301 for part in parts if part)
    assert small["facts"]["n_left_out"] == len(contents["topics"]) - len(small["topics"]) > 0
    assert small["trends"]["day"]["periods"][-1]["start"] == "9999-12-31"


def test_the_command_writes_a_store_of_one_long_article_locally_and_on_s3(location, capsys):
    store = make_store(f"{location}/store", [topic(0, "All")], [[article("long", [("字" * 30_000, 0)] * 2)]])
    out = f"{location}/new/r.html"
    assert main(["report", "--store", store, "--out", out]) == 0
    assert capsys.readouterr().out == f"{out}\n"
    [long] = contents_of(filesystem(out).cat_file(out))["articles"]
    assert (long["is_cut"], [len(text) for _, text, *_ in long["sentences"]]) == (True, [LONGEST_ARTICLE])


def test_a_failure_leaves_the_earlier_file(tmp_path):
    store = make_store(tmp_path / "store", [topic(0, "All")], [[article("a", [("One.", 0)])]])
    (out := tmp_path / "out" / "r.html").parent.mkdir()
    out.write_text("earlier")
    (folder := out.with_name("folder.html")).mkdir()
    for arguments, message in [
        ((store, folder), "Cannot write .*folder.html"),
        ((store, out.with_suffix(".jsonl")), "must end in .html"),
        ((tmp_path / "none", out), "no published run"),
    ]:
        with pytest.raises(SentopicError, match=message):
            sentopic.report(*arguments)
    next(Path(store).glob("files/embeddings/*")).unlink()
    with pytest.raises(SentopicError, match="verify --repair"):
        sentopic.report(store, out)
    assert (out.read_text(), set(out.parent.iterdir())) == ("earlier", {out, folder})


def test_it_has_a_default_name_and_imports_nothing_heavy(varied, tmp_path):
    code = f"import sys; from sentopic.cli import main; main(['report', '--store', {varied!r}]); print(*sys.modules)"
    imported = set(command("python", "-c", code, cwd=tmp_path).stdout.split())
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]
    assert not imported & {"prefect", "dask", "mlflow", "torch", "spacy", "matplotlib"}
