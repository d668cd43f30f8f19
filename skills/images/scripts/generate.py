"""A new picture, from an image service that the user names."""

import base64
import io
from typing import Any
from urllib.parse import urlsplit

import httpx
from PIL import Image

from localcode_jupyter.errors import ToolError
from localcode_jupyter.keys import address_of, key_for
from localcode_jupyter.kit.results import PathLike, output_file
from localcode_jupyter.masking import mask
from localcode_jupyter.providers.transport import is_loopback
from localcode_jupyter.settings import load_settings

from .edit import SUFFIXES, save_picture

OPENAI_MODEL = "gpt-image-1"
WAIT = httpx.Timeout(900, connect=10)


def generate_image(
    prompt: str,
    target: PathLike,
    service: str = "",
    *,
    width: int = 1024,
    height: int = 1024,
    model: str = "",
) -> None:
    """`service` is "openai", or a server with Stable Diffusion web UI's API, as Draw Things has."""
    path = output_file(target, SUFFIXES)
    try:
        if service.lower() == "openai":
            picture = _from_openai(prompt, f"{width}x{height}", model or OPENAI_MODEL)
        elif service.startswith(("http://", "https://")):
            address = f"{service.partition('/sdapi/')[0].rstrip('/')}/sdapi/v1/txt2img"
            picture = _post(address, {"prompt": prompt, "width": width, "height": height}, {})["images"][0]
        else:
            raise ToolError(
                'Ask the user which service to use: "openai", or an address such as http://host:7860.'
            )
        image = Image.open(io.BytesIO(base64.b64decode(picture.rpartition(",")[2])))
    except (LookupError, TypeError, ValueError, OSError) as error:
        raise ToolError(f"{service} answered with no picture. Check that it is an image service.") from error
    save_picture(image, path)


def _from_openai(prompt: str, size: str, model: str) -> Any:
    settings = load_settings()
    if not (key := key_for("openai", settings)):
        raise ToolError(
            "The agent's code has no OpenAI key. The user can store one with `%agent /login openai`."
        )
    address = f"{address_of('openai', settings).rstrip('/')}/images/generations"
    reply = _post(
        address, {"model": model, "prompt": prompt, "size": size}, {"Authorization": f"Bearer {key}"}
    )
    return reply["data"][0]["b64_json"]


def _post(address: str, body: dict[str, object], headers: dict[str, str]) -> Any:
    host = urlsplit(address).hostname or ""
    try:
        reply = httpx.post(address, json=body, headers=headers, timeout=WAIT, trust_env=not is_loopback(host))
    except httpx.HTTPError as error:
        raise ToolError(
            f"Could not reach {host}: {error}. Check that it runs with its API switched on."
        ) from error
    if not reply.is_success:
        raise ToolError(f"{host} made no picture (HTTP {reply.status_code}): {mask(reply.text)[:300]}")
    return reply.json()
