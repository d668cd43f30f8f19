"""Holding the model to a grammar, with llama.cpp's own checker."""

import ctypes
import weakref

import llama_cpp
import numpy as np
from numpy.typing import NDArray

from localcode_jupyter.engine.llama.vocabulary import Vocabulary
from localcode_jupyter.engine.sampling import Logits
from localcode_jupyter.errors import ModelError

_CANDIDATE = np.dtype([("id", np.int32), ("logit", np.float32), ("p", np.float32)])


class Grammar:
    def __init__(self, vocabulary: Vocabulary, rules: str, stop_tokens: frozenset[int]) -> None:
        self._vocabulary = vocabulary
        self._stop_tokens = list(stop_tokens)
        self._sampler = llama_cpp.llama_sampler_init_grammar(vocabulary.handle, rules.encode(), b"root")
        if not self._sampler:
            raise ModelError("No grammar could be made for these tools. Give them plainer names.")
        weakref.finalize(self, llama_cpp.llama_sampler_free, self._sampler)

    def allows(self, token: int) -> bool:
        return bool(self._allowed(np.array([token]))[0])

    def restrict(self, logits: Logits) -> Logits:
        """Slow, since every token is tried: for when the model's own choice was not allowed."""
        return np.where(self._allowed(np.arange(len(logits))), logits, -np.inf).astype(np.float32)

    def accept(self, token: int) -> bool:
        # llama.cpp ends the process if it is made to accept a token that the grammar forbids.
        allowed = self.allows(token)
        if allowed:
            llama_cpp.llama_sampler_accept(self._sampler, token)
        return allowed

    def _allowed(self, tokens: NDArray[np.int64]) -> NDArray[np.bool_]:
        candidates = np.zeros(len(tokens), _CANDIDATE)
        candidates["id"] = np.where(np.isin(tokens, self._stop_tokens), self._vocabulary.eos, tokens)
        data = candidates.ctypes.data_as(llama_cpp.llama_token_data_p)
        array = llama_cpp.llama_token_data_array(data, len(candidates), -1, False)
        llama_cpp.llama_sampler_apply(self._sampler, ctypes.byref(array))
        allowed: NDArray[np.bool_] = np.isfinite(candidates["logit"])
        return allowed
