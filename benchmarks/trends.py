"""The replay's trends: a constant mix of BBC's classes, through ordinary nights, a birth and a refit."""

from argparse import Namespace
from collections import Counter
from datetime import date
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from sentopic import Results

from rehearsal import FIRST_DAY, Rehearsal, dealt, on_day
from trials import print_header, print_row

LATECOMER, BIRTH_DAY, N_DAYS, FIRST_DAYS = "tech", 36, 45, 10
EACH_A_DAY, LATECOMERS_A_DAY = 8, 16


class Trends(NamedTuple):
    shares: dict[str, np.ndarray]  # by topic label, for each day
    truths: dict[str, np.ndarray]  # the share of the topic's main class
    comparable_since: dict[str, date]


def flat_trends(stage: Rehearsal, options: Namespace) -> None:
    """A day's articles vary by chance, so each topic's share is compared with that of its class on the same day."""
    articles = dealt(options.data, seed=0)
    by_class = {name: iter([a for a in articles if a["label"] == name]) for name in {a["label"] for a in articles}}
    days = [
        on_day([next(by_class[name]) for name in sorted(by_class) for _ in range(_per_day(name, day))], day)
        for day in range(N_DAYS)
    ]
    store = stage.new_store()
    stage.night(store, [article for day in days[:FIRST_DAYS] for article in day], topics=4)
    birth_days = [day for day in range(FIRST_DAYS, N_DAYS) if stage.night(store, days[day]).new_topics]
    stages = {"After the nights": _trends(store)}
    stage.night(store, [], refit=True)
    stages["After a refit"] = _trends(store)

    print(f"{LATECOMER} begins on day {BIRTH_DAY}. Births on the days {birth_days}.")
    print_header(
        "", "Topic", "Comparable since", "Share less its class's: mean", "Its slope over 30 days", "Largest step"
    )
    for name, trends in stages.items():
        for label, shares in trends.shares.items():
            since = (trends.comparable_since[label] - FIRST_DAY).days
            excess = (shares - trends.truths[label])[since:]
            slope = 30 * np.polyfit(np.arange(len(excess)), excess, 1)[0]
            step = max(
                abs(excess[day : day + 7].mean() - excess[day - 7 : day].mean()) for day in range(7, len(excess) - 6)
            )
            print_row(name, label, f"day {since}", f"{excess.mean():+.3f}", f"{slope:+.3f}", f"{step:.3f}")
    if options.plot:
        _plot(stages, birth_days).savefig(options.plot)


def _per_day(name: str, day: int) -> int:
    return LATECOMERS_A_DAY * (day >= BIRTH_DAY) if name == LATECOMER else EACH_A_DAY


def _trends(store: Path) -> Trends:
    def rows(query: str) -> list[tuple]:
        return [tuple(row.values()) for row in Results(store).sql(query).to_pylist()]

    joined = "FROM sentences JOIN documents USING (doc_id) WHERE NOT is_boilerplate"
    main_class = dict(rows(f"SELECT topic_id, mode(metadata ->> 'label') {joined} GROUP BY 1"))
    by_day = Counter(rows(f"SELECT published_at::DATE, metadata ->> 'label' {joined}"))
    trends = Trends({}, {}, {})
    for topic_id, label, since in rows("SELECT topic_id, label, comparable_since FROM topics WHERE n_sentences > 0"):
        own = rows(f"SELECT day, share, day_sentences FROM topic_trends WHERE topic_id = {topic_id} ORDER BY day")
        name = f"{topic_id} {label}"
        trends.shares[name] = np.array([share for _, share, _ in own])
        trends.truths[name] = np.array([by_day[day, main_class[topic_id]] / total for day, _, total in own])
        trends.comparable_since[name] = since
    return trends


def _plot(stages: dict[str, Trends], birth_days: list[int]) -> Figure:
    n_topics = max(len(trends.shares) for trends in stages.values())
    figure = Figure(figsize=(10, 1.4 * n_topics + 0.8), dpi=100, layout="constrained")
    grid = figure.subplots(n_topics, len(stages), sharex=True, sharey=True)
    for column, (name, trends) in zip(grid.T, stages.items(), strict=True):
        column[0].set_title(name)
        column[-1].set_xlabel("Day")
        for axes, (label, shares) in zip(column, trends.shares.items(), strict=False):
            axes.fill_between(range(N_DAYS), trends.truths[label], color="0.87", label="Share of its class")
            axes.plot(shares, label="Published share")
            axes.axvspan(
                0,
                (trends.comparable_since[label] - FIRST_DAY).days,
                color="C1",
                alpha=0.15,
                lw=0,
                label="Before comparable_since",
            )
            axes.vlines(birth_days, 0, 0.55, color="C3", linestyle=":", label="Birth")
            axes.text(0.01, 0.97, label, transform=axes.transAxes, va="top")
            axes.set(xlim=(0, N_DAYS - 1), ylim=(0, 0.55))
            axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    return figure
