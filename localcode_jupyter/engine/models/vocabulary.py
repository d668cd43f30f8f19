"""Carrying a byte-level BPE tokenizer and its chat template into a GGUF file."""

import json
from pathlib import Path
from typing import Any

import gguf

from localcode_jupyter.files import read_text

WORDS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|"
SPACES = r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
SPLITTERS = {
    ("Digits", "ByteLevel"): "smollm",
    (WORDS + r"\p{N}{1,3}" + SPACES, "ByteLevel"): "llama-bpe",
    (WORDS + r"\p{N}" + SPACES, "ByteLevel"): "qwen2",
}
"""llama.cpp's name for each way of cutting text into words."""


def add_vocabulary(writer: gguf.GGUFWriter, folder: Path, size: int) -> None:
    """Raises `ValueError` for a tokenizer that llama.cpp would not match."""
    tokenizer = json.loads(read_text(folder / "tokenizer.json"))
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_splitter(tokenizer))
    tokens = _tokens(tokenizer)
    rows = [tokens.get(index, (f"[PAD{index}]", gguf.TokenType.UNUSED)) for index in range(size)]
    writer.add_token_list([text for text, _ in rows])
    writer.add_token_types([kind for _, kind in rows])
    special = gguf.SpecialVocab(folder, load_merges=True, n_vocab=size)
    special.add_special_token.setdefault("bos", False)
    special.add_to_gguf(writer)


def _splitter(tokenizer: dict[str, Any]) -> str:
    splitter = tokenizer["pre_tokenizer"] or {"type": "none"}
    steps = splitter.get("pretokenizers", [splitter])
    recipe = tuple(step.get("pattern", {}).get("Regex", step["type"]) for step in steps)
    if tokenizer["model"]["type"] != "BPE" or recipe not in SPLITTERS:
        raise ValueError("its tokenizer is of an unknown kind")
    return SPLITTERS[recipe]


def _tokens(tokenizer: dict[str, Any]) -> dict[int, tuple[str, gguf.TokenType]]:
    tokens = {index: (text, gguf.TokenType.NORMAL) for text, index in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]] = (added["content"], kind)
    return tokens
