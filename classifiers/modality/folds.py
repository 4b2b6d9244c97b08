"""The folds for which a network is trained anew."""

from collections.abc import Sequence

import numpy as np

from radsift.classifiers.folds import group_folds, stable_hash

_OTHERS_TESTED_PERCENT = 20


def network_folds(articles: Sequence[str], must_test: Sequence[bool], count: int) -> np.ndarray:
    """Folds over the articles of `must_test` rows and a fifth of the others; -1 for the rest.

    Testing every row would mean training each fold's network from the start.
    """
    wanted = {article for article, must in zip(articles, must_test, strict=True) if must}
    tested = [a in wanted or stable_hash(a) % 100 < _OTHERS_TESTED_PERCENT for a in articles]
    folds = np.full(len(articles), -1)
    folds[tested] = group_folds(np.array(articles)[tested].tolist(), count)
    return folds
