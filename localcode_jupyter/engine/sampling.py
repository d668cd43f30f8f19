"""Choosing a token from the model's scores."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Logits = NDArray[np.float32]

NEGLIGIBLE = 20
"""A token that is e^20 times less likely than the best is not worth sorting."""


@dataclass(frozen=True)
class Sampling:
    temperature: float
    top_p: float = 1.0
    top_k: int | None = None


GREEDY = Sampling(temperature=0)


def choose(logits: Logits, sampling: Sampling, chance: float) -> int:
    """`chance` is uniform in [0, 1)."""
    if sampling.temperature == 0:
        return int(logits.argmax())
    likely = np.flatnonzero(logits >= logits.max() - NEGLIGIBLE * sampling.temperature)
    if sampling.top_k and len(likely) > sampling.top_k:
        likely = likely[np.argpartition(-logits[likely], sampling.top_k)[: sampling.top_k]]
    likely = likely[np.argsort(-logits[likely], kind="stable")]
    totals = np.cumsum(np.exp((logits[likely] - logits[likely[0]]) / sampling.temperature, dtype=np.float64))
    kept = totals[: np.searchsorted(totals, sampling.top_p * totals[-1]) + 1]
    return int(likely[np.searchsorted(kept, chance * kept[-1])])
