"""The models that have a short name."""

from dataclasses import dataclass

from localcode_jupyter.engine.models.sources import HubFile, HubWeights

GB = 10**9


@dataclass(frozen=True)
class Entry:
    name: str
    source: HubFile | HubWeights
    size: float
    """Bytes on disk, all shards together."""
    about: str
    active_billions: float | None = None
    """Parameters that work on each token, which set its speed. A first run takes only models that give it."""
    safetensors_size: float | None = None

    @property
    def automatic(self) -> bool:
        return self.active_billions is not None

    @property
    def download_size(self) -> float:
        return self.safetensors_size or self.size

    @property
    def memory_needed(self) -> float:
        """The weights, a useful context and the working buffers."""
        return 1.1 * self.size + min(GB, 2 * self.size)


# Best first: a first run takes the first automatic one that suits the machine.
CATALOGUE = (
    Entry(
        "deepseek-4.1-flash",
        HubFile(
            "unsloth/DeepSeek-V4.1-Flash-1017-GGUF",
            "UD-IQ1_S/DeepSeek-V4.1-Flash-1017-UD-IQ1_S-00001-of-00005.gguf",
        ),
        233 * GB,
        "DeepSeek 4.1 Flash 1017, for workstations",
    ),
    Entry(
        "glm-5.3-flash",
        HubFile("unsloth/GLM-5.3-Flash-GGUF", "UD-IQ3_XXS/GLM-5.3-Flash-UD-IQ3_XXS-00001-of-00004.gguf"),
        120 * GB,
        "GLM 5.3 Flash, for workstations",
    ),
    Entry(
        "deepseek-4-flash",
        HubFile(
            "unsloth/DeepSeek-V4-Flash-0731-GGUF",
            "UD-IQ2_XXS/DeepSeek-V4-Flash-0731-UD-IQ2_XXS-00001-of-00003.gguf",
        ),
        91 * GB,
        "DeepSeek 4 Flash 0731, for workstations",
    ),
    Entry(
        "qwen3.8-27b",
        HubFile(
            "unsloth/Qwen3.8-27B-GGUF",
            "Qwen3.8-27B-UD-Q4_K_M.gguf",
            "4ca720788d1e01f1bff70c033e0d0028fd02e502",
        ),
        16_464_440_224,
        "the best at agent work on one GPU",
        active_billions=27,
    ),
    Entry(
        "qwen3.6-35b-a3b",
        HubFile("unsloth/Qwen3.6-35B-A3B-GGUF", "Qwen3.6-35B-A3B-UD-Q4_K_M.gguf"),
        22_134_528_992,
        "large, yet quick with no GPU",
        active_billions=3,
    ),
    Entry(
        "gemma-4-26b-a4b",
        HubFile(
            "unsloth/gemma-4-26B-A4B-it-GGUF",
            "gemma-4-26B-A4B-it-UD-Q4_K_M.gguf",
            "c099eb48e663fd284577b04978a94ffccb261841",
        ),
        16_947_541_728,
        "Google's, quick with no GPU",
    ),
    Entry(
        "qwen3.5-9b",
        HubFile(
            "unsloth/Qwen3.5-9B-GGUF", "Qwen3.5-9B-Q4_K_M.gguf", "3885219b6810b007914f3a7950a8d1b469d598a5"
        ),
        5_680_522_464,
        "for a laptop with 16 GB",
        active_billions=9,
    ),
    Entry(
        "gpt-oss-20b",
        HubFile("unsloth/gpt-oss-20b-GGUF", "gpt-oss-20b-Q4_K_M.gguf"),
        12 * GB,
        "OpenAI's, quick with no GPU",
    ),
    Entry(
        "qwen3.5-4b",
        HubFile(
            "unsloth/Qwen3.5-4B-GGUF", "Qwen3.5-4B-Q4_K_M.gguf", "e87f176479d0855a907a41277aca2f8ee7a09523"
        ),
        2_740_937_888,
        "for a laptop with 8 GB",
        active_billions=4,
    ),
    Entry(
        "qwen3.5-2b",
        HubFile("unsloth/Qwen3.5-2B-GGUF", "Qwen3.5-2B-Q4_K_M.gguf"),
        1.28 * GB,
        "for small machines and short tasks",
        active_billions=2,
    ),
    Entry(
        "smollm2-1.7b",
        HubWeights("HuggingFaceTB/SmolLM2-1.7B-Instruct", "smollm2-1.7b.gguf"),
        1.06 * GB,
        "for short tasks; does not think",
        active_billions=1.7,
        safetensors_size=3.42 * GB,
    ),
    Entry(
        "smollm2-135m",
        HubWeights("HuggingFaceTB/SmolLM2-135M-Instruct", "smollm2-135m.gguf"),
        0.145 * GB,
        "only for checking an installation",
        safetensors_size=0.27 * GB,
    ),
)


def find_entry(name: str) -> Entry | None:
    return next((entry for entry in CATALOGUE if entry.name == name.lower()), None)
