"""Asking the provider that the settings name, without the agent's loop."""

import base64
import io
from pathlib import Path

from PIL import Image as Pillow

from localcode_jupyter.conversation import Image, Request, ToolResult, ToolSpec, UserMessage
from localcode_jupyter.providers.registry import connect
from localcode_jupyter.settings import load_settings
from tests.support.user import RecordingUser

PYTHON = ToolSpec("python", "Run code.", {"type": "object", "properties": {"code": {"type": "string"}}})
HELLO = UserMessage("Hello")


def png():
    Pillow.new("RGB", (4, 3), "red").save(encoded := io.BytesIO(), "png")
    return encoded.getvalue()


def picture():
    return Image("image/png", base64.b64encode(png()).decode())


def provider(**settings):
    return connect(load_settings(settings), Path(), RecordingUser())


def load(**settings):
    return list(provider(**settings).load())


def stream(*messages, settings=None, **request):
    chosen = provider(**settings or {})
    list(chosen.load())
    return chosen.stream(
        Request(**{"system": "Be brief.", "tools": [PYTHON], **request}, messages=messages or [HELLO])
    )


def ask(*messages, **options):
    return list(stream(*messages, **options))[-1].message


def results_of(reply, **fields):
    return [ToolResult(call.id, call.name, f"result {n}", **fields) for n, call in enumerate(reply.calls)]
