import json
import os

import gguf
import llama_cpp
import numpy as np
import pytest

from localcode_jupyter.engine.models.choice import choose_model
from localcode_jupyter.engine.models.convert import convert
from localcode_jupyter.engine.models.fetch import fetch_model
from localcode_jupyter.errors import ModelError
from localcode_jupyter.settings import Settings
from tests.support.models import smollm2_135m
from tests.support.user import RecordingUser

WIDTH, HEADS, SHARED_HEADS = 64, 4, 2
HEAD = WIDTH // HEADS
CONFIG = {
    "model_type": "llama",
    "hidden_size": WIDTH,
    "intermediate_size": 96,
    "num_attention_heads": HEADS,
    "num_key_value_heads": SHARED_HEADS,
    "num_hidden_layers": 1,
    "max_position_embeddings": 64,
    "rms_norm_eps": 1e-5,
    "rope_theta": 100,
    "vocab_size": 32,
}
LAYER = {
    "input_layernorm.weight": [WIDTH],
    "post_attention_layernorm.weight": [WIDTH],
    "self_attn.q_proj.weight": [WIDTH, WIDTH],
    "self_attn.k_proj.weight": [SHARED_HEADS * HEAD, WIDTH],
    "self_attn.v_proj.weight": [SHARED_HEADS * HEAD, WIDTH],
    "self_attn.o_proj.weight": [WIDTH, WIDTH],
    "mlp.gate_proj.weight": [96, WIDTH],
    "mlp.up_proj.weight": [96, WIDTH],
    "mlp.down_proj.weight": [WIDTH, 96],
}
SHAPES = {"model.embed_tokens.weight": [32, WIDTH], "model.norm.weight": [WIDTH]} | {
    f"model.layers.0.{name}": shape for name, shape in LAYER.items()
}
OWN_TENSORS = {
    "qwen2": {
        "q_proj.bias": [WIDTH],
        "k_proj.bias": [SHARED_HEADS * HEAD],
        "v_proj.bias": [SHARED_HEADS * HEAD],
    },
    "qwen3": {"q_norm.weight": [HEAD], "k_norm.weight": [HEAD]},
}
LLAMA_3 = {
    "rope_type": "llama3",
    "factor": 8,
    "low_freq_factor": 1,
    "high_freq_factor": 4,
    "original_max_position_embeddings": 32,
}
TOKENIZER = {
    "model": {"type": "BPE", "vocab": {"a": 0, "b": 1, "ab": 2}, "merges": ["a b"]},
    "pre_tokenizer": {"type": "Sequence", "pretokenizers": [{"type": "Digits"}, {"type": "ByteLevel"}]},
    "added_tokens": [{"id": 3, "content": "<|im_end|>", "special": True}],
}


def save_checkpoint(folder, **changes):
    """A model of one random layer. Returns its weights."""
    random, header, data, weights = np.random.default_rng(0), {}, b"", {}
    own = OWN_TENSORS.get(changes.get("model_type"), {})
    for name, shape in (SHAPES | {f"model.layers.0.self_attn.{name}": own[name] for name in own}).items():
        values = random.normal(len(shape) == 1, 0.2, shape).astype(np.float16)
        header[name] = {
            "dtype": "F16",
            "shape": shape,
            "data_offsets": [len(data), len(data) + values.nbytes],
        }
        data += values.tobytes()
        weights[name.split(".")[-2] + " bias" * name.endswith("bias")] = values.astype(float)
    head = json.dumps(header).encode()
    folder.mkdir(exist_ok=True)
    (folder / "model.safetensors").write_bytes(len(head).to_bytes(8, "little") + head + data)
    (folder / "config.json").write_text(json.dumps(CONFIG | changes))
    (folder / "tokenizer.json").write_text(json.dumps(TOKENIZER))
    return weights


def frequencies(scaled):
    plain = 100.0 ** -(np.arange(0, HEAD, 2) / HEAD)
    if not scaled:
        return plain
    wavelengths = 2 * np.pi / plain
    smooth = (32 / wavelengths - 1) / (4 - 1)
    between = (1 - smooth) * plain / 8 + smooth * plain
    return np.select([wavelengths < 32 / 4, wavelengths > 32], [plain, plain / 8], between)


def reference_logits(weights, tokens, scaled):
    """The checkpoint's own arithmetic, in which a head's two halves rotate together."""

    def norm(x, name):
        return x / np.sqrt((x**2).mean(-1, keepdims=True) + 1e-5) * weights[name]

    def heads(x, name):
        projected = x @ weights[name].T + weights.get(f"{name} bias", 0)
        split = projected.reshape(len(tokens), -1, HEAD).swapaxes(0, 1)
        if (head_norm := name.replace("proj", "norm")) in weights:
            split = norm(split, head_norm)
        return split.repeat(HEADS // len(split), axis=0)

    def rotate(x):
        angles = np.outer(range(len(tokens)), frequencies(scaled))
        turned = (x[..., : HEAD // 2] + 1j * x[..., HEAD // 2 :]) * np.exp(1j * angles)
        return np.concatenate([turned.real, turned.imag], -1)

    x = weights["embed_tokens"][tokens]
    h = norm(x, "input_layernorm")
    scores = np.tril(
        np.exp(rotate(heads(h, "q_proj")) @ rotate(heads(h, "k_proj")).swapaxes(1, 2) / HEAD**0.5)
    )
    attended = scores / scores.sum(-1, keepdims=True) @ heads(h, "v_proj")
    x = x + attended.swapaxes(0, 1).reshape(len(tokens), -1) @ weights["o_proj"].T
    h = norm(x, "post_attention_layernorm")
    gate = h @ weights["gate_proj"].T
    x = x + (gate / (1 + np.exp(-gate)) * (h @ weights["up_proj"].T)) @ weights["down_proj"].T
    return norm(x, "norm") @ weights["embed_tokens"].T


def load(path, **options):
    return llama_cpp.Llama(str(path), n_ctx=64, n_threads=1, n_threads_batch=1, verbose=False, **options)


def fetch(folder, model):
    return list(fetch_model(choose_model(Settings(model=model), folder, RecordingUser())))[-1]


@pytest.mark.parametrize(
    "changes", [{}, {"rope_scaling": LLAMA_3}, {"model_type": "qwen2"}, {"model_type": "qwen3"}]
)
def test_the_converted_model_computes_what_the_checkpoint_does(folder, changes):
    weights, tokens = save_checkpoint(folder, **changes), [0, 2, 1, 7, 9, 2, 30, 1]
    convert(lambda progress: None, "tiny", folder, folder / "tiny.gguf")
    model = load(folder / "tiny.gguf", logits_all=True)
    model.eval(tokens)
    expected = reference_logits(weights, tokens, "rope_scaling" in changes)
    np.testing.assert_allclose(model.scores[: len(tokens)], expected, atol=0.02)


def test_a_real_converted_model_answers():
    question = [{"role": "user", "content": "What is the capital of France?"}]
    reply = load(smollm2_135m()).create_chat_completion(question, max_tokens=12, temperature=0)
    assert "Paris" in reply["choices"][0]["message"]["content"]


def test_a_folder_is_converted_once_and_again_when_it_changes(folder, home):
    save_checkpoint(folder / "tuned")
    first = fetch(folder, "tuned")
    assert first.is_relative_to(home)
    assert gguf.GGMLQuantizationType.Q8_0 in {tensor.tensor_type for tensor in gguf.GGUFReader(first).tensors}
    assert fetch(folder, "tuned") == first
    os.utime(folder / "tuned/model.safetensors", (1, 1))
    assert list(home.rglob("*.gguf")) == [first]
    second = fetch(folder, "tuned")
    assert list(home.rglob("*.gguf")) == [second] != [first]


def test_safetensors_from_the_hub_leave_only_the_gguf_file(hub, folder, home):
    save_checkpoint(folder)
    repo = "HuggingFaceTB/SmolLM2-135M-Instruct"
    hub.files = {f"{repo}/{file.name}": file.read_bytes() for file in folder.iterdir()}
    hub.files |= {f"{repo}/onnx/config.json": b"{}", f"{repo}/training.bin": b"0"}
    path = fetch(folder, "smollm2-135m")
    assert load(path).n_vocab() == 32
    assert len(hub.transfers()) == 3
    assert [file for file in path.parent.rglob("*") if file.suffix != ".lock"] == [path]


@pytest.mark.parametrize(
    ("changes", "files", "message"),
    [
        ({"model_type": "bert"}, {}, "architecture is bert"),
        ({"rope_scaling": {"type": "yarn", "factor": 4}}, {}, "scales positions by yarn"),
        ({}, {"model.safetensors": "version https://git-lfs.github.com/spec/v1"}, "Git LFS"),
        ({}, {"tokenizer.json": json.dumps(TOKENIZER | {"pre_tokenizer": None})}, "tokenizer"),
        ({}, {"config.json": "{}"}, "'model_type' is missing"),
    ],
)
def test_what_cannot_be_converted_exactly_is_refused(folder, changes, files, message):
    save_checkpoint(folder, **changes)
    for name, text in files.items():
        (folder / name).write_text(text)
    with pytest.raises(ModelError, match=f"{message}.*convert_hf_to_gguf"):
        convert(lambda progress: None, "tiny", folder, folder / "tiny.gguf")


def test_a_cut_checkpoint_is_refused(folder):
    save_checkpoint(folder)
    os.truncate(folder / "model.safetensors", 20_000)
    with pytest.raises(ModelError, match="cut short"):
        convert(lambda progress: None, "tiny", folder, folder / "tiny.gguf")
