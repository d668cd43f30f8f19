"""Safetensors to a 16-bit GGUF file, one tensor in memory at a time.

Whatever is not known to convert exactly is refused: a near miss would load, and write nonsense.
"""

import json
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from localcode_jupyter.engine.models.child import Report
from localcode_jupyter.engine.models.safetensors import Tensor, list_tensors
from localcode_jupyter.engine.models.vocabulary import add_vocabulary
from localcode_jupyter.errors import ModelError
from localcode_jupyter.events import Progress
from localcode_jupyter.files import read_text

type Config = dict[str, Any]
ARCHITECTURES = {
    "llama": gguf.MODEL_ARCH.LLAMA,
    "qwen2": gguf.MODEL_ARCH.QWEN2,
    "qwen3": gguf.MODEL_ARCH.QWEN3,
}


def convert(report: Report, name: str, folder: Path, target: Path) -> int:
    """Write `target`, and return the number of parameters."""
    try:
        config = _read_config(folder)
        tensors = _named_tensors(folder, config)
        writer = gguf.GGUFWriter(target, config["model_type"])
        writer.add_name(name)
        _add_shape(writer, config)
        _add_positions(writer, config)
        add_vocabulary(writer, folder, config["vocab_size"])
    except (FileNotFoundError, KeyError, ValueError) as error:
        cause = f"{error} is missing from its settings" if isinstance(error, KeyError) else error
        raise ModelError(
            f"Could not convert {folder}: {cause}. Use a whole copy of a Llama, Qwen2 or Qwen3 model, "
            "or make a GGUF file with llama.cpp's convert_hf_to_gguf.py."
        ) from error
    try:
        _write(report, name, writer, tensors, config)
    finally:
        writer.close()
    return sum(tensor.count for tensor in tensors.values())


def _read_config(folder: Path) -> Config:
    config: Config = json.loads(read_text(folder / "config.json"))
    if config["model_type"] not in ARCHITECTURES:
        raise ValueError(f"its architecture is {config['model_type']}")
    if config.get("use_sliding_window") or config.get("hidden_act", "silu") != "silu":
        raise ValueError("it has a sliding window or an unusual activation")
    heads = config["num_attention_heads"]
    defaults = {"num_key_value_heads": heads, "head_dim": config["hidden_size"] // heads, "rope_theta": 1e4}
    positions = config.get("rope_parameters") or config.get("rope_scaling") or {}
    return defaults | {key: value for key, value in (config | positions).items() if value is not None}


def _named_tensors(folder: Path, config: Config) -> dict[str, Tensor]:
    names = gguf.get_tensor_name_map(ARCHITECTURES[config["model_type"]], config["num_hidden_layers"])
    tensors = {}
    for file in _weight_files(folder):
        for name, tensor in list_tensors(file).items():
            if name.endswith("rotary_emb.inv_freq"):  # llama.cpp computes these.
                continue
            if not (new_name := names.get_name(name, try_suffixes=(".weight", ".bias"))):
                raise ValueError(f"it has an unknown tensor, {name}")
            tensors[new_name] = tensor
    if not tensors:
        raise ValueError("it holds no .safetensors file")
    return tensors


def _weight_files(folder: Path) -> list[Path]:
    index = folder / "model.safetensors.index.json"
    if not index.exists():
        return sorted(folder.glob("*.safetensors"))
    return [folder / name for name in sorted(set(json.loads(read_text(index))["weight_map"].values()))]


def _add_shape(writer: gguf.GGUFWriter, config: Config) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_key_length(config["head_dim"])
    writer.add_value_length(config["head_dim"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _add_positions(writer: gguf.GGUFWriter, config: Config) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_rope_dimension_count(config["head_dim"])
    writer.add_rope_freq_base(config["rope_theta"])
    if _rope_type(config) != "default" and (_rope_type(config), config["model_type"]) != ("llama3", "llama"):
        raise ValueError(f"it scales positions by {_rope_type(config)}")


def _rope_type(config: Config) -> str:
    return str(config.get("rope_type", config.get("type", "default")))


def _llama3_factors(config: Config) -> NDArray[np.float32]:
    """How much Llama 3 slows each rotation: the short waves not at all, the long ones by `factor`."""
    frequencies = config["rope_theta"] ** -(np.arange(0, config["head_dim"], 2) / config["head_dim"])
    turns = config["original_max_position_embeddings"] * frequencies / (2 * np.pi)
    kept = np.interp(turns, [config["low_freq_factor"], config["high_freq_factor"]], [0, 1])
    return np.asarray(1 / (kept + (1 - kept) / config["factor"]), dtype=np.float32)


def _write(
    report: Report, label: str, writer: gguf.GGUFWriter, tensors: dict[str, Tensor], config: Config
) -> None:
    computed = {"rope_freqs.weight": _llama3_factors(config)} if _rope_type(config) == "llama3" else {}
    shapes = {name: tensor.shape for name, tensor in (computed | tensors).items()}
    kinds = {name: np.dtype(np.float32 if len(shape) == 1 else np.float16) for name, shape in shapes.items()}
    for name, shape in shapes.items():
        writer.add_tensor_info(name, shape, kinds[name], int(np.prod(shape)) * kinds[name].itemsize)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    for done, name in enumerate(shapes):
        report(Progress(f"Converting {label}", done / len(shapes)))
        values = computed[name] if name in computed else _arranged(name, tensors[name].read(), config)
        writer.write_tensor_data(values.astype(kinds[name]))


def _arranged(name: str, values: NDArray[np.float32], config: Config) -> NDArray[np.float32]:
    """For Llama, llama.cpp rotates neighbouring rows of a head, where the checkpoint pairs its halves."""
    if config["model_type"] != "llama" or name.split(".")[-2] not in {"attn_q", "attn_k"}:
        return values
    halves = values.reshape(-1, 2, config["head_dim"] // 2, *values.shape[1:])
    return halves.swapaxes(1, 2).reshape(values.shape)
