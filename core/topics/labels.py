"""Short names for topics, from their top terms."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

_AND = " & "
_MOST_WORDS = 5
_STEM_LETTERS = 4  # China and Chinese say the same
_SHORTHAND = re.compile(r"\b[b-df-hj-np-tv-xz]{3,}\b")  # mln, pct


def labels(topics: Sequence[Mapping[str, float]], kept: Mapping[int, str] = {}) -> list[str]:
    """A label such as "Oil & OPEC" for each topic, given its terms and their weights. No two name the same terms.

    `kept` has the labels that are settled, by the places of their topics.
    """
    totals: Counter[str] = Counter()
    for weights in topics:
        totals.update({term.lower(): weight for term, weight in weights.items()})

    chosen: list[str] = []
    taken = {_key(label.split(_AND)) for label in kept.values()}
    for place, weights in enumerate(topics):
        if place in kept:
            chosen.append(kept[place])
            continue
        # A term that weighs as much in other topics names this one badly.
        scores = {term: weight * (weight / totals[term.lower()]) ** 0.5 for term, weight in weights.items()}
        fresh = (parts for parts in _candidates(scores) if _key(parts) not in taken)
        parts = next(fresh, None) or (f"{next(iter(weights), 'topic')} ({len(chosen) + 1})",)
        taken.add(_key(parts))
        label = _AND.join(parts)
        chosen.append(label[0].upper() + label[1:] if label.split()[0].islower() else label)
    return chosen


def is_made_of(label: str, terms: Sequence[str]) -> bool:
    return _key(re.split(f"{_AND}|, ", label)) <= _key(terms)


def _candidates(scores: Mapping[str, float]) -> Iterator[tuple[str, ...]]:
    terms = sorted(scores, key=lambda term: (bool(_SHORTHAND.search(term)), -scores[term]))
    for one, other in combinations(terms, 2):
        if len(f"{one} {other}".split()) <= _MOST_WORDS and not _stems(one) & _stems(other):
            yield one, other
    yield from ((term,) for term in terms)


def _stems(term: str) -> set[str]:
    return {word[:_STEM_LETTERS] for word in re.findall(r"\w{3,}", term.lower())}


def _key(parts: Sequence[str]) -> frozenset[str]:
    return frozenset(part.lower() for part in parts)
