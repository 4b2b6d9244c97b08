"""Folds that keep each article whole, and are the same on every run."""

import zlib
from collections.abc import Sequence

import numpy as np

_OTHERS_TESTED_PERCENT = 20


def article_folds(articles: Sequence[str], count: int) -> np.ndarray:
    """A fold for each row. Articles are dealt out in the order of their hashes."""
    dealt = sorted(set(articles), key=lambda article: (_hash(article), article))
    fold_of = {article: place % count for place, article in enumerate(dealt)}
    return np.array([fold_of[article] for article in articles], dtype=np.int64)


def network_folds(articles: Sequence[str], must_test: Sequence[bool], count: int) -> np.ndarray:
    """Folds over the articles of `must_test` rows and a fifth of the others; -1 for the rest.

    Testing every row would mean training each fold's network from the start.
    """
    wanted = {article for article, must in zip(articles, must_test, strict=True) if must}
    tested = [a in wanted or _hash(a) % 100 < _OTHERS_TESTED_PERCENT for a in articles]
    folds = np.full(len(articles), -1)
    folds[tested] = article_folds(np.array(articles)[tested].tolist(), count)
    return folds


def _hash(article: str) -> int:
    return zlib.crc32(article.encode())
