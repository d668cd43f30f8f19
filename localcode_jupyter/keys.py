"""The keys of model and search services."""

import os

KEY_VARIABLES = {
    "openai": "OPENAI_API_KEY",
    "anthropic": "ANTHROPIC_API_KEY",
    "openrouter": "OPENROUTER_API_KEY",
    "cloud-compute": "LOCAL_CODE_API_KEY",
    "openai-compatible": "LOCALCODE_API_KEY",
    "kagi": "KAGI_API_KEY",
    "brave": "BRAVE_API_KEY",
}


def known_keys() -> list[str]:
    """Every key that we hold, for masking."""
    return [key for variable in KEY_VARIABLES.values() if (key := os.environ.get(variable))]
