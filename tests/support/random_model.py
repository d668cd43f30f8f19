"""Models with random weights: real architectures, SmolLM2's vocabulary and Qwen 3.5's real chat template."""

import hashlib
import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

import gguf
import numpy as np

from tests.support.models import CACHE, filling, hub_file
from tests.support.templates import real_template

MARKERS = ["<think>", "</think>", "<tool_call>", "</tool_call>", "<tool_response>", "</tool_response>"]


@dataclass(frozen=True)
class Shape:
    architecture: str = "qwen35"
    layers: int = 4
    width: int = 64
    inner: int = 128
    heads: int = 2
    key_heads: int = 1
    head_size: int = 32
    state_size: int = 32
    state_groups: int = 1
    state_heads: int = 2
    window: int = 8192
    sliding_window: int = 0
    shards: int = 1
    quantised: bool = False


HYBRID = Shape()
SLIDING = Shape("gemma3", layers=6, sliding_window=64)
QWEN_3_5_2B = Shape(
    layers=24, width=2048, inner=6144, heads=8, key_heads=2, head_size=256,
    state_size=128, state_groups=16, state_heads=16, window=32768, quantised=True,
)  # fmt: skip


def random_model(shape=HYBRID):
    """The path of the model, or of its first shard."""
    recipe = Path(__file__).read_text() + repr(shape)
    folder = CACHE / "random-models" / hashlib.sha256(recipe.encode()).hexdigest()[:12]
    with filling(folder):
        if not folder.exists():
            scratch = Path(tempfile.mkdtemp(dir=folder.parent))
            _write(scratch / f"random-{shape.architecture}.gguf", shape)
            scratch.rename(folder)
    return min(folder.glob("*.gguf"))


def _write(path, shape):
    tokenizer = json.loads(
        hub_file("HuggingFaceTB/SmolLM2-135M-Instruct", "tokenizer.json").read_text("utf-8")
    )
    sizes = dict(_tensor_sizes(shape, len(tokenizer["model"]["vocab"]) + len(MARKERS)))
    split = {"split_max_tensors": -(-len(sizes) // shape.shards)} if shape.shards > 1 else {}
    writer = gguf.GGUFWriter(path, shape.architecture, **split)
    _describe(writer, shape)
    _add_vocabulary(writer, tokenizer)
    random = np.random.default_rng(0)
    for name, size in sizes.items():
        if shape.quantised and len(size) == 2 and "conv" not in name:
            writer.add_tensor(name, _random_q4_k(random, size), raw_dtype=gguf.GGMLQuantizationType.Q4_K)
        else:
            writer.add_tensor(name, _values(random, name, size))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _describe(writer, shape):
    writer.add_context_length(shape.window)
    writer.add_block_count(shape.layers)
    writer.add_embedding_length(shape.width)
    writer.add_feed_forward_length(shape.inner)
    writer.add_head_count(shape.heads)
    writer.add_head_count_kv(shape.key_heads)
    writer.add_key_length(shape.head_size)
    writer.add_value_length(shape.head_size)
    writer.add_layer_norm_rms_eps(1e-6)
    if shape.sliding_window:
        writer.add_sliding_window(shape.sliding_window)
        return
    writer.add_rope_dimension_count(16)
    writer.add_rope_dimension_sections([3, 3, 2, 0])
    writer.add_ssm_conv_kernel(4)
    writer.add_ssm_state_size(shape.state_size)
    writer.add_ssm_group_count(shape.state_groups)
    writer.add_ssm_time_step_rank(shape.state_heads)
    writer.add_ssm_inner_size(shape.state_size * shape.state_heads)


def _add_vocabulary(writer, tokenizer):
    ids = tokenizer["model"]["vocab"]
    control = {added["id"] for added in tokenizer["added_tokens"]}
    kinds = [
        gguf.TokenType.CONTROL if index in control else gguf.TokenType.NORMAL for index in range(len(ids))
    ]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([*sorted(ids, key=ids.get), *MARKERS])
    writer.add_token_types(kinds + [gguf.TokenType.USER_DEFINED] * len(MARKERS))
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(ids["<|endoftext|>"])
    writer.add_eos_token_id(ids["<|im_end|>"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(real_template("Qwen3.5-4B"))


def _tensor_sizes(shape, vocabulary_size):
    width = shape.width
    yield "token_embd.weight", (vocabulary_size, width)
    yield "output.weight", (vocabulary_size, width)
    yield "output_norm.weight", (width,)
    for layer in range(shape.layers):
        sizes = {
            "attn_norm.weight": (width,),
            "post_attention_norm.weight": (width,),
            "ffn_gate.weight": (shape.inner, width),
            "ffn_up.weight": (shape.inner, width),
            "ffn_down.weight": (width, shape.inner),
        }
        sizes |= (
            _attention_sizes(shape) if shape.sliding_window or layer % 4 == 3 else _recurrent_sizes(shape)
        )
        if shape.sliding_window:
            sizes |= {"ffn_norm.weight": (width,), "post_ffw_norm.weight": (width,)}
        yield from ((f"blk.{layer}.{name}", size) for name, size in sizes.items())


def _attention_sizes(shape):
    queries, keys = shape.heads * shape.head_size, shape.key_heads * shape.head_size
    return {
        "attn_q.weight": (queries if shape.sliding_window else 2 * queries, shape.width),
        "attn_k.weight": (keys, shape.width),
        "attn_v.weight": (keys, shape.width),
        "attn_output.weight": (shape.width, queries),
        "attn_q_norm.weight": (shape.head_size,),
        "attn_k_norm.weight": (shape.head_size,),
    }


def _recurrent_sizes(shape):
    values = shape.state_size * shape.state_heads
    mixed = 2 * shape.state_size * shape.state_groups + values
    return {
        "attn_qkv.weight": (mixed, shape.width),
        "attn_gate.weight": (values, shape.width),
        "ssm_conv1d.weight": (mixed, 4),
        "ssm_dt.bias": (shape.state_heads,),
        "ssm_a": (shape.state_heads,),
        "ssm_beta.weight": (shape.state_heads, shape.width),
        "ssm_alpha.weight": (shape.state_heads, shape.width),
        "ssm_norm.weight": (shape.state_size,),
        "ssm_out.weight": (shape.width, values),
    }


def _values(random, name, size):
    if name.endswith("ssm_a"):
        return np.full(size, -0.005, np.float32)  # It forgets slowly, so a wrong state shows.
    if len(size) == 1:
        return np.ones(size, np.float32)
    return random.normal(0, 0.2, size).astype(np.float32)


def _random_q4_k(random, size):
    """Quantising billions of weights takes minutes, so the blocks are random bits under two sane scales."""
    blocks = random.integers(0, 256, (size[0], size[1] // 256, 144), np.uint8)
    blocks[:, :, :4] = np.array([1e-4, 7.5e-4], np.float16).view(np.uint8)
    return blocks.reshape(size[0], -1)
