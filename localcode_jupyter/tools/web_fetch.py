"""The `web_fetch` tool."""

import asyncio
from typing import ClassVar

import httpx

from localcode_jupyter.errors import ToolError
from localcode_jupyter.providers import background
from localcode_jupyter.providers.transport import is_loopback
from localcode_jupyter.tools.base import Access, Action, Intent, Outcome, Tool, Workbench
from localcode_jupyter.tools.web_client import download
lazy from localcode_jupyter.tools.web_text import read_page

_MOST_REDIRECTS = 10


class WebFetch(Tool):
    """Read a web page or PDF as text."""

    name: ClassVar[str] = "web_fetch"
    url: str

    def plan(self, bench: Workbench) -> Action:
        url = _web_address(self.url)
        return Action(Intent(Access.FETCH, f"Fetch from {_host(url)}", str(url)), lambda: _fetch(url, bench))


def _fetch(url: httpx.URL, bench: Workbench) -> Outcome:
    for _ in range(_MOST_REDIRECTS):
        page = background.run(download(url), bench.stop)
        if page.redirect is None:
            return background.run(asyncio.to_thread(read_page, page), bench.stop)
        target = _web_address(str(page.redirect))
        if _host(target) != _host(url) or (url.scheme, target.scheme) == ("https", "http"):
            bench.require(Intent(Access.FETCH, f"{_host(url)} redirects to {_host(target)}", str(target)))
        url = target
    raise ToolError(f"{_host(url)} keeps redirecting. It may need a browser, or a login.")


def _web_address(text: str) -> httpx.URL:
    text = text.strip().strip("<>")
    try:
        url = httpx.URL(text if "://" in text else f"https://{text}")
        if "://" not in text and is_loopback(url.host):
            url = url.copy_with(scheme="http")
        if url.scheme in ("http", "https") and url.host and "%" not in url.host and (url.port or 0) < 65536:
            return url
    except httpx.InvalidURL, UnicodeError:
        pass
    raise ToolError(f"{text!r} is not a web address. Give one that starts with http:// or https://.")


def _host(url: httpx.URL) -> str:
    # As ASCII, so that a look-alike name shows as what it is.
    return url.netloc.decode()
