"""What a request tells the host beyond the OpenAI Responses format, under the key `localcode`."""

import os
from pathlib import Path

from pydantic import BaseModel, Field

from localcode_jupyter.settings import Attitude, Effort, Settings


class HostOptions(BaseModel):
    weights: Path
    context_window: int | None = None
    effort: Effort = "high"
    thinking_budget: int = 0
    attitude: Attitude = "deterministic"
    cache_file: Path | None = None
    cache_limit: int = 0
    """Bytes."""
    thread: str = ""
    client_pid: int = Field(default_factory=os.getpid)
    background: bool = False
    resume: bool = False
    opening: str = ""
    ticket: str = ""
    """Names the reply, for "Answer now". With one, the stream also has progress and the exact tokens."""

    @classmethod
    def from_settings(cls, settings: Settings, weights: Path) -> HostOptions:
        return cls(
            weights=weights.absolute(),
            context_window=settings.context_window,
            effort=settings.reasoning_effort,
            thinking_budget=settings.thinking_budget,
            attitude=settings.work_attitude,
            cache_limit=int(settings.cache_limit_gb * 1e9),
        )
