"""The promotion gate's finding. Kept apart from the gate, so that reporting it needs no torch."""

import math
from dataclasses import dataclass

_STANDARD_ERRORS = 2
_FEWEST_ARTICLES = 5  # fewer give no standard error to go by


@dataclass(frozen=True)
class Verdict:
    n_articles: int  # held out
    gain: float  # of the new model, in embedding log-likelihood per sentence
    standard_error: float

    @property
    def promotes(self) -> bool:
        is_worse = self.n_articles >= _FEWEST_ARTICLES and self.gain < -_STANDARD_ERRORS * self.standard_error
        return math.isfinite(self.gain) and not is_worse

    @property
    def reason(self) -> str:
        if not math.isfinite(self.gain):
            return "its parameters or its likelihood are not finite"
        if self.n_articles < _FEWEST_ARTICLES:
            return "too few articles are held out to compare"
        return (
            f"log-likelihood {self.gain:+.2f} per sentence, with a standard error of {self.standard_error:.2f}, "
            f"on {self.n_articles:,} held-out articles"
        )


NOT_FINITE = Verdict(0, math.nan, math.nan)
