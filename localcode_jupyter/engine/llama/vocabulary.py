"""A model's tokens, and the text that they stand for."""

import hashlib
from collections.abc import Iterable
from ctypes import create_string_buffer
from functools import cache

import llama_cpp
from llama_cpp import LLAMA_TOKEN_ATTR_CONTROL, LLAMA_TOKEN_ATTR_UNKNOWN, LLAMA_TOKEN_ATTR_USER_DEFINED


class Vocabulary:
    def __init__(self, model: llama_cpp.llama_model_p) -> None:
        handle = llama_cpp.llama_model_get_vocab(model)
        assert handle is not None
        self.handle = handle
        self.size = llama_cpp.llama_vocab_n_tokens(handle)
        self.piece = cache(self._piece)
        kinds = [llama_cpp.llama_vocab_get_attr(handle, token) for token in range(self.size)]
        self.control = self._of_kind(kinds, LLAMA_TOKEN_ATTR_CONTROL | LLAMA_TOKEN_ATTR_UNKNOWN)
        self.added = self._of_kind(kinds, LLAMA_TOKEN_ATTR_USER_DEFINED)
        bos, self.eos = llama_cpp.llama_vocab_bos(handle), llama_cpp.llama_vocab_eos(handle)
        self.bos_text, self.eos_text = (self.text([token]) if token >= 0 else "" for token in (bos, self.eos))
        self.first_tokens = [bos] if llama_cpp.llama_vocab_get_add_bos(handle) else []
        named = self.control | self.added | ({self.eos_text: self.eos} if self.eos_text else {})
        self.endings = {
            text: token for text, token in named.items() if llama_cpp.llama_vocab_is_eog(handle, token)
        }
        self.identity = hashlib.sha256(repr((self.size, named)).encode()).hexdigest()[:12]

    def tokenise(self, text: str) -> list[int]:
        """Every marker in `text` becomes its token, so outside text must have been guarded."""
        encoded = text.encode(errors="replace")
        tokens = (llama_cpp.llama_token * (len(encoded) * 3 + 8))()
        count = llama_cpp.llama_tokenize(self.handle, encoded, len(encoded), tokens, len(tokens), False, True)
        return list(tokens[:count])

    def text(self, tokens: Iterable[int]) -> str:
        return b"".join(map(self.piece, tokens)).decode(errors="replace")

    def _piece(self, token: int) -> bytes:
        buffer = create_string_buffer(1024)
        size = llama_cpp.llama_token_to_piece(self.handle, token, buffer, len(buffer), 0, True)
        return buffer.raw[: max(size, 0)]

    def _of_kind(self, kinds: list[int], wanted: int) -> dict[str, int]:
        return {self.text([token]): token for token, kind in enumerate(kinds) if kind & wanted}
