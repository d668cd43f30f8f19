"""One HTTP exchange for the web tools, limited in size and time."""

import asyncio
from dataclasses import dataclass
from typing import Any

import httpx

from localcode_jupyter import __version__
from localcode_jupyter.errors import LocalCodeError, ToolError
from localcode_jupyter.providers.transport import is_loopback, new_client

SECONDS = 30
MOST_BYTES = 20_000_000
_USER_AGENT = f"Mozilla/5.0 (compatible; localcode-jupyter/{__version__})"


@dataclass(frozen=True)
class Page:
    url: httpx.URL
    status: int
    media_type: str
    charset: str | None
    content: bytes
    redirect: httpx.URL | None
    """Where it points. No redirect is followed here."""

    @property
    def is_whole(self) -> bool:
        return len(self.content) <= MOST_BYTES


async def download(url: httpx.URL, method: str = "GET", **options: Any) -> Page:
    try:
        return await asyncio.wait_for(_exchange(url, method, options), SECONDS)
    except TimeoutError:
        raise ToolError(f"{url.host} did not finish its answer within {SECONDS} seconds.") from None
    except (httpx.HTTPError, httpx.InvalidURL, LocalCodeError, OSError, UnicodeError) as error:
        raise ToolError(f"Could not reach {url.host}: {str(error) or type(error).__name__}") from None


async def _exchange(url: httpx.URL, method: str, options: dict[str, Any]) -> Page:
    # A client of its own, so that no cookie outlives the call.
    async with new_client(direct=is_loopback(url.host)) as client:
        client.headers.update({"User-Agent": _USER_AGENT, "Accept-Encoding": "gzip"})
        async with client.stream(method, url, timeout=None, **options) as response:
            # Packed twice, or more tightly, one chunk could fill the kernel's memory as it is unpacked.
            packing = response.headers.get("content-encoding", "").lower()
            if "," in packing or packing in ("br", "zstd"):
                raise httpx.DecodingError(f"it answered in the encoding {packing!r}, which was not asked for")
            content = bytearray()
            async for chunk in response.aiter_bytes():
                content += chunk
                if len(content) > MOST_BYTES:
                    break
    media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    redirect = response.next_request.url if response.next_request else None
    return Page(url, response.status_code, media_type, response.charset_encoding, bytes(content), redirect)
