from datetime import UTC, date, datetime

import pytest

from sentopic.core.records.dates import parse_date

from reading import read


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("2024-01-31T23:30-05:00", (2024, 2, 1, 4, 30)),
        ("2024-01-31 23:30", (2024, 1, 31, 23, 30)),
        (" 2016/12/3 7:11", (2016, 12, 3, 7, 11)),
        ("Wed, 31 Jan 2024 23:30:00 EST", (2024, 2, 1, 4, 30)),
        ("Tue Mar 05 2024 01:00:00 GMT+0900 (Japan Standard Time)", (2024, 3, 4, 16)),
        ("202403041030", (2024, 3, 4, 10, 30)),
        ("24-03-04", None),
        ("3 March 2024", (2024, 3, 3)),
        ("13/04/2024", (2024, 4, 13)),
        (1706743800, (2024, 1, 31, 23, 30)),
        ("1706743800000", (2024, 1, 31, 23, 30)),
        ("20260324T060000Z", (2026, 3, 24, 6)),
        ("03 Aug 2017,Thursday", (2017, 8, 3)),
        ("Published: March 3rd, 2024 at 9:05 p.m. IST", (2024, 3, 3, 15, 35)),
        ("25.04.2024 10:30 Uhr", (2024, 4, 25, 10, 30)),
        ("5 de noviembre de 2023", (2023, 11, 5)),
        ("lundi 4 mars 2024", (2024, 3, 4)),
        ("4 марта 2024", (2024, 3, 4)),
        ("2024年3月4日", (2024, 3, 4)),
        ("25. 3. 2024 10.30", (2024, 3, 25, 10, 30)),
        ("July 4, 2024 10:00 PM ET", (2024, 7, 5, 2)),
        (20240102.0, (2024, 1, 2)),
        ("45355.25", (2024, 3, 4, 6)),
        (date(2024, 1, 31), (2024, 1, 31)),
        *((unusable, None) for unusable in ("2024", "March 2024", "soon", "", None, True, "1 May 2024 9:00 XYZ")),
        *((unusable, None) for unusable in ("mars 2024", "2 hours ago", "1970-01-01", "0001-01-01", 0, "2024-02-30")),
    ],
)
def test_dates_are_read_in_utc_or_not_at_all(value, expected):
    assert parse_date(value, order=pytest.fail) == (expected and datetime(*expected, tzinfo=UTC))


@pytest.mark.parametrize(
    ("later", "options", "month"),
    [
        ("25/04/2024", {}, 4),
        ("04/25/2024", {}, 3),
        ("", {"date_order": "dmy"}, 4),
        ("04/25/2024", {"date_order": "dmy"}, 3),
    ],
)
def test_the_rest_of_the_file_settles_day_and_month(later, options, month):
    articles = read("a.csv", f"date,text\n03/04/2024,One.\n{later},Two.\n", **options)
    assert articles[0]["published_at"].month == month


def test_an_unusable_date_stays_in_the_metadata():
    [article] = read("a.csv", "date,text\nlast week,One.\n")
    assert (article["published_at"], article["metadata"]) == (None, '{"date": "last week"}')


def test_the_date_that_settles_the_order_may_come_last_in_a_large_file():
    articles = read("a.csv", "date,text\n" + "03/04/2024,One.\n" * 2500 + "13/04/2024,Two.\n")
    assert {article["published_at"].month for article in articles} == {4}
