"""New subjects: groups of recent articles that no topic fits, and that the past hardly has."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import betaincinv
from torch import Tensor
from torch.nn import functional

from sentopic.core.model.clustering import Points, cluster, sums_by

_FEWEST_ARTICLES, _FEWEST_IN_A_CORE = 12, 8
_LEAST_SHARE, _AVERAGE_TOPICS_ENOUGH = 0.05, 2  # of the recent articles; a smaller group is only one of their stories
_MOST_LIKENESS = 0.65  # the cosine with the nearest topic, past which a group is only a surge in that topic
_LEAST_LIKENESS_OF_A_PART = 0.3
_LEAST_RISE, _RISE_PER_LIKENESS = 2, 10  # the nearer a group is to a topic, the more it must have risen
_RISK = 0.01  # that the true rise is less than the one stated
_NEIGHBOURS, _SEEDS, _MOST_SEEDS_TRIED, _STEPS = 8, 24, 2000, 12
_MOST_SUBJECTS = 5  # the search ends once a night has this many
_WIDENING = 1.6
_MOST_LIKENESS_OF_TWO = 0.4  # the halves of one subject are more alike than this


class _Group(NamedTuple):
    members: Tensor  # among all articles
    rise: float


def new_subjects(
    articles: Tensor, nights: NDArray[np.int64], topics: Tensor, first_nights: Sequence[int]
) -> list[NDArray[np.bool_]]:
    """Each new subject's articles, given the centred means of articles and topics, and the nights of their coming."""
    articles, topics = functional.normalize(articles, dim=1), functional.normalize(topics, dim=1)
    found: list[Tensor] = []
    for window in _windows(nights):
        is_recent = torch.from_numpy(window).to(articles.device)
        since = [nights[~window] >= first for first in first_nights]
        while len(found) < _MOST_SUBJECTS and (groups := list(_groups(articles, is_recent, topics, since))):
            for members in _subjects(articles, max(groups, key=lambda group: group.rise).members):
                found.append(members)
                topics = torch.cat([topics, functional.normalize(articles[members].sum(dim=0, keepdim=True), dim=1)])
    return [members.cpu().numpy() for members in found]


def _subjects(articles: Tensor, members: Tensor) -> list[Tensor]:
    """Subjects that come together make one group, since they are all unlike every topic."""
    halves = cluster(Points(articles[members]), 2, torch.Generator().manual_seed(0))
    centres = functional.normalize(sums_by(halves, articles[members]), dim=1)
    if halves.bincount(minlength=2).min() < _FEWEST_ARTICLES or centres[0] @ centres[1] >= _MOST_LIKENESS_OF_TWO:
        return [members]
    return [own for half in (0, 1) for own in _subjects(articles, members.masked_scatter(members, halves == half))]


def _windows(nights: NDArray[np.int64]) -> Iterator[NDArray[np.bool_]]:
    """Tonight, and then ever more of the last nights, since a subject may come a few articles at a time."""
    least: float = _FEWEST_ARTICLES
    for number, night in enumerate(np.unique(nights)[:0:-1]):
        is_recent = nights >= night
        if number and is_recent.mean() > 0.5:
            return
        if is_recent.sum() >= least:
            yield is_recent
            least = _WIDENING * is_recent.sum()


def _groups(articles: Tensor, is_recent: Tensor, topics: Tensor, since: list[NDArray[np.bool_]]) -> Iterator[_Group]:
    """Those that qualify. Each grows from a seed, by k-means in which the topics stand still.

    `since` marks, for each topic of earlier nights, the past articles that came no earlier than its subject.
    """
    recent, past = articles[is_recent], articles[~is_recent]
    recent_fit, past_fit = ((own @ topics.T).amax(dim=1) for own in (recent, past))
    members = _seeds(articles, is_recent, recent_fit)
    for _ in range(_STEPS):
        leads = _cosines_without_self(members, recent) - recent_fit
        members = (leads > 0).to(recent)

    centres = functional.normalize(members @ recent, dim=1)
    likenesses, nearest = (own.tolist() for own in (centres @ topics.T).max(dim=1))
    past_leads = (centres @ past.T - past_fit).cpu().numpy()
    fewest = max(_FEWEST_ARTICLES, min(_LEAST_SHARE, _AVERAGE_TOPICS_ENOUGH / len(topics)) * len(recent))
    groups = zip(members, leads.cpu().numpy(), past_leads, likenesses, nearest, strict=True)
    for group, own, others, likeness, row in groups:
        if (own > 0).sum() >= fewest and likeness < _MOST_LIKENESS:
            # Against the time before a subject came, every part of it has risen.
            is_related = likeness >= _LEAST_LIKENESS_OF_A_PART and row < len(since)
            rise = _rise(own, others[since[row]] if is_related else others)
            if rise >= max(_LEAST_RISE, _RISE_PER_LIKENESS * likeness):
                yield _Group(is_recent.masked_scatter(is_recent, group > 0), rise)


def _seeds(articles: Tensor, is_recent: Tensor, recent_fit: Tensor) -> Tensor:
    """(seeds, recent articles): the neighbourhoods with the fewest articles of the past."""
    misfits = articles[is_recent][recent_fit.argsort(stable=True)[:_MOST_SEEDS_TRIED]]
    nearest = (misfits @ articles.T).topk(min(_NEIGHBOURS + 1, len(articles)), dim=1).indices
    neighbourhoods = articles.new_zeros(len(misfits), len(articles)).scatter_(1, nearest, 1)[:, is_recent]
    return neighbourhoods[neighbourhoods.sum(dim=1).argsort(descending=True, stable=True)[:_SEEDS]]


def _cosines_without_self(members: Tensor, articles: Tensor) -> Tensor:
    """(groups, articles). A member is compared with the others, or any handful would look like a subject."""
    sums = members @ articles
    products = sums @ articles.T
    squares = sums.square().sum(dim=1, keepdim=True) - 2 * members * products + members
    return (products - members) / squares.clamp_min(1e-6).sqrt()


def _rise(recent_leads: NDArray[np.float32], past_leads: NDArray[np.float32]) -> float:
    """At least how many times commoner the group's core has become, for the core that has risen most surely."""
    bars = -np.sort(-recent_leads[recent_leads > 0])[_FEWEST_IN_A_CORE - 1 :]
    n_recent = _FEWEST_IN_A_CORE + np.arange(len(bars))
    n_past = np.searchsorted(np.sort(-past_leads), -bars, side="right")
    share = betaincinv(n_recent, n_past + 1, _RISK).max()  # the Clopper–Pearson bound
    return float(share / (1 - share) * len(past_leads) / len(recent_leads))
