"""Reading and resolving, night after night, as plain functions on a real store."""

import os
import random
from itertools import count, permutations
from types import SimpleNamespace

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentopic.core.encoding.coverage import Coverage
from sentopic.core.records import packing
from sentopic.core.records.resolve import Tally
from sentopic.core.records.similarity import likeness, sketch, words
from sentopic.infra.ledger import Reading
from sentopic.infra.settings import DEFAULTS
from sentopic.infra.sources import list_sources
from sentopic.infra.staging import staging
from sentopic.infra.store import Store, to_parquet
from sentopic.tasks import read
from sentopic.tasks.resolve import resolve_records

import newsroom
from newsroom import articles, json_lines


class Archive:
    """A store as far as resolving goes: its articles, without sentences or a model."""

    def __init__(self, folder):
        self._folder, self._store = folder, Store(folder / "store")
        self._clock, self._shards, self._tables = count(1_700_000_000), [], {"rejects": [], "sightings": []}

    def write(self, name, records):
        """Each file is newer than the last."""
        (self._folder / name).write_text(records if isinstance(records, str) else json_lines(records))
        os.utime(self._folder / name, (time := next(self._clock), time))
        return name

    def night(self, *names):
        files = list_sources([str(self._folder / name) for name in names], self._store).files
        tables = self._tables | {"forgotten": [], "articles": [shard.files["articles"] for shard in self._shards]}
        base = SimpleNamespace(shards=self._shards, files_of=tables.get)
        with staging(self._store, "run") as scratch:
            receipt = read.read_files.fn(scratch, read.Batch([Reading(file, DEFAULTS) for file in files]), "run")
            self.resolved = resolve_records.fn(scratch, base, receipt, Coverage(main="en", languages=["en"]), "run")
            leaving = self._store.read(self.resolved.leaving)["doc_id"].to_pylist()
            for name, held in self._tables.items():
                held.append(self._store.keep(name, to_parquet(self._store.read(self.resolved.appended[name]))))
        self._shards = [self._without(shard, leaving) for shard in self._shards] + self.resolved.shards
        return self.resolved.tally

    def send(self, records):
        return self.night(self.write(f"{next(self._clock)}.jsonl", records))

    def _without(self, shard, doc_ids):
        rows = self._store.read(shard.files["articles"])
        rows = rows.filter(pa.array([doc_id not in doc_ids for doc_id in rows["doc_id"].to_pylist()], pa.bool_()))
        return shard.with_files({"articles": self._store.keep("articles", to_parquet(rows))}, 0)

    @property
    def shards(self):
        return [self._store.read(shard.files["articles"]).to_pylist() for shard in self._shards]

    @property
    def rows(self):
        rows = [row for shard in self.shards for row in shard]
        assert len({row["doc_id"] for row in rows}) == len(rows)
        return rows

    @property
    def texts(self):
        return sorted(row["text"] for row in self.rows)


@pytest.fixture
def archive(tmp_path):
    return Archive(tmp_path)


[STORY] = articles(1, start=4711)


def version(number, **fields):
    return STORY | {"text": f"{STORY['text']} The toll is now {number}."} | fields


def test_shards_are_bounded_in_date_order_and_the_same_each_time(archive, tmp_path, monkeypatch):
    monkeypatch.setattr(packing, "_LARGEST_SHARD", 20_000)
    monkeypatch.setattr(read, "_BUFFERED_CHARACTERS", 50_000)
    records = articles(300)
    late_copies = [record | {"id": "c" + record["id"], "date": "2025-01-01"} for record in records[::3]]
    everything = records + late_copies + records[:7]
    random.Random(0).shuffle(everything)

    assert archive.night(archive.write("a.jsonl", everything)) == Tally(407, 400, 100, 0, 7, 0, 0)
    assert all(sum(len(article["text"]) for article in shard) < 21_000 for shard in archive.shards)
    dates = [article["published_at"] for article in archive.rows]
    assert dates == sorted(dates)
    shards = list(zip(archive.resolved.shards, archive.shards, strict=True))
    home = {article["doc_id"]: shard.name for shard, rows in shards for article in rows}
    for shard, rows in shards:
        assert {bool(shard.copies_of)} == {article["source_id"].startswith("c") for article in rows}
        assert set(shard.copies_of) == {home[article["duplicate_of"]] for article in rows if article["duplicate_of"]}
    again = Archive(tmp_path)
    again.night("a.jsonl")
    assert again.resolved.shards == archive.resolved.shards


def test_nothing_is_taken_from_a_file_that_turns_out_unreadable(archive):
    cut_short = "id,text\n" + "1,Fine.\n2,\n" * 1500 + '3,"Cut sho'
    tally = archive.night(archive.write("a.csv", cut_short), archive.write("b.csv", "id,text\n5,Kept.\n"))
    assert (archive.texts, tally) == (["Kept."], Tally(2, 1, 0, 1, 0, 0, 1))


@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize("has_update_field", [True, False])
def test_the_newest_version_wins_in_whatever_order_they_come(archive, order, has_update_field):
    if has_update_field:  # which outranks file times that say the opposite
        files = [archive.write(f"{9 - n}.jsonl", [version(n, updated=f"2024-04-0{n + 1}")]) for n in (2, 1, 0)][::-1]
    else:  # which outrank paths that say the opposite
        files = [archive.write(f"{9 - n}.jsonl", [version(n)]) for n in range(3)]
    archive.night(files[order[0]])
    [first] = archive.rows
    tally = archive.night(*(files[n] for n in order[1:]))
    assert [(row["doc_id"], row["text"]) for row in archive.rows] == [(first["doc_id"], version(2)["text"])]
    assert tally == Tally(2, 0, 0, 0, n_repeats=2, n_corrections=int(order[0] != 2), n_rejects=0)


def test_paths_and_then_lines_order_versions_of_the_same_age(archive, tmp_path):
    for name, numbers in {"b.jsonl": [3, 4], "a.jsonl": [1, 2]}.items():
        os.utime(tmp_path / archive.write(name, map(version, numbers)), (1, 1))
    assert archive.night("b.jsonl", "a.jsonl").n_documents_added == 1
    assert archive.texts == [version(4)["text"]]


@pytest.mark.parametrize(
    ("first", "later"),
    [
        (version(1, url=None), version(2, url=None, date="2024-06-01")),
        (version(1), version(2, url="https://example.org/new-slug")),
        (version(1, id=None), version(2, id="new")),
        (version(1, title="Typo"), version(1, title="Mended")),
        (STORY | {"text": STORY["text"][:130]}, STORY),
        (STORY | {"text": "Bank cuts rates again"}, STORY | {"text": "Bank raises rates again"}),
        (version(1, id=1, url=None), version(2, id=1, url=None)),
        (STORY | {"title": "Cup final", "text": ""}, STORY | {"title": "Cup final"}),
        (STORY | {"date": None}, STORY),
    ],
    ids=["id", "new-url", "url", "headline", "grown", "short", "row-number", "body", "date"],
)
def test_a_correction_replaces(archive, first, later):
    archive.send([first])
    assert archive.send([later]).n_corrections == 1
    assert [(row["text"], row["title"]) for row in archive.rows] == [(later["text"], later.get("title"))]


@pytest.mark.parametrize("order", [1, -1])
def test_a_snippet_never_replaces_its_article(archive, order):
    for record in [STORY, STORY | {"text": STORY["text"][:200] + "… [+345 chars]"}][::order]:
        archive.send([record])
    assert archive.texts == [STORY["text"]]


def test_an_article_that_has_drifted_from_its_first_text_keeps_its_id_to_itself(archive):
    a, b, c = (" ".join(f"{letter}{letter * number}" for number in range(40)) for letter in "abc")
    for night, text in enumerate([a, f"{a} {b} {c}", f"{b} {c}", a]):
        archive.send([{"id": "blog", "text": text, "night": night}])
    assert archive.texts == [a]


sendings = st.fixed_dictionaries({
    "id": st.sampled_from([None, 1, "a"]),
    "url": st.sampled_from([None, "https://example.org/", "https://example.org/a"]),
    "date": st.sampled_from([None, "2024-05-01", "2024-05-02"]),
    "title": st.sampled_from([None, "One", "Two"]),
    "text": st.sampled_from([STORY["text"], version(1)["text"], STORY["text"][:150], articles(1)[0]["text"]]),
})  # fmt: skip


@settings(max_examples=15)
@given(st.lists(st.lists(sendings, min_size=2, max_size=12), min_size=2, max_size=3))
def test_whatever_is_sent_ids_stay_unique_and_copies_point_to_articles_that_exist(tmp_path_factory, nights):
    archive, known = Archive(tmp_path_factory.mktemp("archive")), set()
    for records in nights:
        tally = archive.send(records)
        rows = {row["doc_id"]: row for row in archive.rows}
        assert known <= rows.keys()
        assert (len(rows) - len(known), tally.n_records_read) == (tally.n_documents_added, len(records))
        for row in rows.values():
            assert not row["duplicate_of"] or rows[row["duplicate_of"]]["duplicate_of"] is None
            assert not row["copy_of"] or (rows[row["copy_of"]]["text"], rows[row["copy_of"]]["copy_of"]) == (
                row["text"],
                None,
            )
        known = set(rows)


def test_a_file_that_grows_or_moves_does_not_undo_a_correction(archive):
    archive.night(archive.write("log.jsonl", [version(1)]))
    archive.send([version(2)])
    assert archive.night(archive.write("log.jsonl", [version(1), *articles(1)])) == Tally(2, 1, 0, 0, 1, 0, 0)
    assert archive.night(archive.write("moved.jsonl", [version(1)])).n_corrections == 0
    assert version(2)["text"] in archive.texts


def test_a_repeat_changes_nothing_but_outranks_older_corrections(archive):
    archive.send([version(1, updated="2024-04-01")])
    before = archive.rows
    assert archive.send([version(1, updated="2024-04-03", fetched="today")]) == Tally(1, 0, 0, 0, 1, 0, 0)
    archive.send([version(2, updated="2024-04-02")])
    assert archive.rows == before


@pytest.mark.parametrize("n_files", [2, 12])
@pytest.mark.parametrize("key", ["id", "url"])
def test_ids_that_restart_and_a_shared_url_cost_no_article(archive, n_files, key):
    def day(number):
        keys = [{"id": f"n{n}"} if key == "id" else {"url": "https://example.org/news"} for n in range(20)]
        stories = articles(20, start=20 * number, subjects=["finance"])
        return [{"text": story["text"]} | own for story, own in zip(stories, keys, strict=True)]

    archive.send(day(0))
    archive.night(*(archive.write(f"{number}.jsonl", day(number)) for number in range(1, n_files)))
    assert len(archive.rows) == 20 * n_files
    corrected = day(1)[7] | {"text": day(1)[7]["text"] + " It was denied."}
    assert archive.send([corrected]).n_corrections == (key == "id")  # such a URL is no evidence
    assert corrected["text"] in archive.texts


@pytest.mark.parametrize(
    "days",
    [
        [[version(n, id=1, url=None, date=f"2024-05-0{n}")] for n in (1, 2)],
        [[version(n, id=None, url="https://example.org/", date=f"2024-05-0{n}")] for n in (1, 2)],
        [[version(n, url=f"https://{outlet}.example/a")] for n, outlet in enumerate("ab")],
        [[version(n, id=f"wire-{n}") for n in (1, 2)]],
        [[version(n, id=n, date=f"2024-05-0{n}", url="https://example.org/markets/")] for n in (1, 2)],
        [[version(f"{n}0 of {n}", id=1, url=None, date=f"2024-05-0{n}", updated=f"2024-05-0{n}")] for n in (1, 2)],
        [
            [{"id": 1, "title": name, "text": f"Qtly div {len(name)} cts, payable April 30."}]
            for name in ("Acme", "Zed")
        ],
        [[STORY | {"id": 1, "url": None, "date": f"2024-05-0{n}"}] for n in (1, 2)],
        [[{"url": "https://example.org/", "title": name, "text": "Payable April 30."} for name in ("Acme", "Zed")]],
        [[STORY], [STORY | {"text": articles(1)[0]["text"]}]],
    ],
    ids=[
        "daily-report",
        "home-page",
        "two-outlets",
        "two-ids",
        "section",
        "updated-report",
        "notices",
        "rerun",
        "same-notice",
        "unlike-text",
    ],
)
def test_these_are_two_articles(archive, days):
    for records in days:
        archive.send(records)
    assert len(archive.rows) == 2


def test_undated_issues_of_a_report_are_neither_versions_nor_copies(archive):
    for day in (1, 2):
        archive.send([{"id": 1, "text": f"{STORY['text']} The index closed at 7,41{day}, up {day}.5%."}])
    assert [row["duplicate_of"] for row in archive.rows] == [None, None]


def test_copies_and_near_copies_point_to_the_first(archive):
    def reprint(number, text):
        return {"id": f"r{number}", "text": text, "date": "2024-06-01"}

    trimmed = STORY["text"].rsplit(". ", 1)[0] + "."
    archive.send([reprint(1, f"LONDON (Wire) — {trimmed}"), STORY, *articles(30)])
    later = [f"LONDON (Wire) — {trimmed}", STORY["text"].upper() + " Reporting by A. Writer.", STORY["text"]]
    assert archive.send([reprint(number, text) for number, text in enumerate(later, 2)]).n_copies == 3
    rows = {row["source_id"]: row for row in archive.rows}
    first = rows[STORY["id"]]["doc_id"]
    copies = {name: (row["duplicate_of"], row["copy_of"]) for name, row in rows.items() if row["duplicate_of"]}
    assert copies == {
        "r1": (first, None),
        "r2": (first, rows["r1"]["doc_id"]),
        "r3": (first, None),
        "r4": (first, first),
    }
    assert [(shard.near_copies, shard.is_trained_on) for shard in archive.resolved.shards] == [
        (True, False),
        (False, False),
    ]


def test_an_article_in_a_language_that_is_not_covered_is_set_aside_once(archive):
    name = archive.write("a.jsonl", [STORY, newsroom.articles_abroad("fr")[0], {"text": "4-0"}])
    assert archive.night(name) == Tally(3, 2, 0, 1, 0, 0, n_rejects=1)
    assert archive.night(name) == Tally(3, 0, 0, 0, 3, 0, n_rejects=0)


phrases = st.lists(st.sampled_from("abcdefgh"), max_size=40)


@given(phrases, phrases)
def test_likeness_is_the_longest_common_subsequence(one, other):
    longest = [0] * (len(other) + 1)
    for word in one:
        above = longest[:]
        for place, candidate in enumerate(other):
            longest[place + 1] = above[place] + 1 if word == candidate else max(above[place + 1], longest[place])
    expected = 2 * longest[-1] / len(one + other) if one + other else 1
    assert likeness(words(", ".join(one)), words(" ".join(other).upper())) == pytest.approx(expected)


@pytest.mark.parametrize("overlap", [0, 300, 700, 1000])
def test_sketches_agree_as_often_as_texts_overlap(overlap):
    def text(start):
        return " ".join(f"w{number}" for number in range(start, start + 1000))

    agreements = [(sketch(text(n)) == sketch(text(n + 1000 - overlap))).mean() for n in range(0, 40_000, 2000)]
    assert sum(agreements) / 20 == pytest.approx(overlap / (2000 - overlap), abs=0.04)
