"""How well topics agree with the labels that a user's articles have."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

FOLDS = 5
_WEAK_PENALTY = 100  # scikit-learn's C; its default of 1 is strong for features as small as shares


def agreement(labels: NDArray[Any], articles: NDArray[np.int64], rows: NDArray[np.int64]) -> dict[str, float]:
    """From each sentence's label, article and topic. Scores for which the labels are too few are left out."""
    if len(set(labels)) < 2:
        return {}
    from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score  # a sweep has no labels

    classes = np.unique(labels, return_inverse=True)[1]
    _, firsts, article = np.unique(articles, return_index=True, return_inverse=True)
    sizes = sparse.coo_array((np.ones(len(rows)), (article, rows))).toarray()
    return {
        "ari": adjusted_rand_score(classes, rows),
        "ami": adjusted_mutual_info_score(classes, rows),
        "article_ari": adjusted_rand_score(classes[firsts], sizes.argmax(axis=1)),
        **_prediction(sizes / sizes.sum(axis=1, keepdims=True), classes[firsts]),
    }


def _prediction(shares: NDArray[np.float64], classes: NDArray[np.int64]) -> dict[str, float]:
    """Of each article's class from its topics' shares, by a logistic regression that has not seen the article."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import f1_score
    from sklearn.model_selection import StratifiedKFold, cross_val_predict

    is_common = np.bincount(classes)[classes] >= FOLDS
    shares, classes = shares[is_common], classes[is_common]
    if len(set(classes)) < 2:
        return {}
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        predicted = cross_val_predict(LogisticRegression(C=_WEAK_PENALTY, max_iter=300), shares, classes, cv=folds)
    return {"accuracy": float(np.mean(predicted == classes)), "macro_f1": f1_score(classes, predicted, average="macro")}
