"""Puts alike answers next to each other. It says nothing about their marks."""

import functools
import re

import numpy as np

_CHARACTERS = 1500  # of each answer
_FEATURES = 1500
_AT_ONCE = 4000  # answers, since the likenesses take memory with the square of their number


@functools.lru_cache(maxsize=8)
def alike_first(texts: frozenset[str]) -> dict[str, int]:
    """Each text's place in a chain, in which the next is always the most alike of those left."""
    ordered, chain = sorted(texts), []
    for start in range(0, len(ordered), _AT_ONCE):
        chain += _chain(ordered[start : start + _AT_ONCE])
    return {text: place for place, text in enumerate(chain)}


def _chain(texts: list[str]) -> list[str]:
    if len(texts) < 3:
        return texts
    from sklearn.feature_extraction.text import TfidfVectorizer

    # Padding gives even an empty text something to count.
    words = [re.sub(r"data:\S+", "", text)[:_CHARACTERS] + " ...." for text in texts]
    counter = TfidfVectorizer(
        analyzer="char", ngram_range=(4, 4), max_features=_FEATURES, dtype=np.float32
    )
    vectors = counter.fit_transform(words).toarray()
    likeness = vectors @ vectors.T
    order = [int(likeness.sum(axis=1).argmax())]  # the most typical, so that a rubric settles early
    taken = np.zeros(len(texts), np.float32)
    while len(order) < len(texts):
        taken[order[-1]] = np.inf
        order.append(int((likeness[order[-1]] - taken).argmax()))
    return [texts[index] for index in order]
