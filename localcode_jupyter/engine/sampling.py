"""Choosing a token from the model's scores."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

type Logits = NDArray[np.float32]

NEGLIGIBLE = 20
"""A token that is e^20 times less likely than the best is not worth sorting."""


@dataclass(frozen=True)
class Sampling:
    temperature: float
    top_p: float = 1.0
    top_k: int | None = None


GREEDY = Sampling(temperature=0)


def choose(logits: Logits, sampling: Sampling, chance: np.random.Generator) -> int:
    if sampling.temperature == 0:
        return int(logits.argmax())
    likely = np.flatnonzero(logits >= logits.max() - NEGLIGIBLE * sampling.temperature)
    if sampling.top_k and len(likely) > sampling.top_k:
        likely = likely[np.argpartition(-logits[likely], sampling.top_k)[: sampling.top_k]]
    likely = likely[np.argsort(-logits[likely])]
    weights = np.exp((logits[likely] - logits[likely[0]]) / sampling.temperature, dtype=np.float64)
    kept = np.searchsorted(weights.cumsum(), sampling.top_p * weights.sum()) + 1
    # A race in which each token has its own luck: unlike one draw for all, rounding only decides near-ties.
    luck = chance.random(len(logits), np.float32)[likely[:kept]]
    return int(likely[np.argmin(-np.log1p(-luck) / weights[:kept])])
