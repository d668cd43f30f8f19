"""The search engines. Each sends the query to its own company and to no other."""

import html
from dataclasses import dataclass
from typing import Any

import httpx
import primp
from bs4 import BeautifulSoup, Tag

from localcode_jupyter.errors import ToolError
from localcode_jupyter.keys import KEY_VARIABLES, address_of, key_for
from localcode_jupyter.providers.faults import Fault
from localcode_jupyter.settings import Settings
from localcode_jupyter.text import parse_json
from localcode_jupyter.tools.web_client import SECONDS, Page, download

MOST_HITS = 8
DUCKDUCKGO = "https://html.duckduckgo.com/html/"
SOGOU = "https://www.sogou.com/web"
_CURE = "The user can try later, or choose another engine with /config search_provider."


@dataclass(frozen=True)
class Hit:
    title: str
    url: str
    snippet: str


async def search(query: str, settings: Settings) -> list[Hit]:
    engines = {"duckduckgo": _duckduckgo, "sogou": _sogou, "kagi": _kagi, "brave": _brave}
    return (await engines[settings.search_provider](query, settings))[:MOST_HITS]


async def _duckduckgo(query: str, settings: Settings) -> list[Hit]:
    answer, page = await _browse("DuckDuckGo", DUCKDUCKGO, {"q": query})
    if answer.status_code == 202 or page.select_one("#challenge-form, .anomaly-modal__modal"):
        raise _challenged("DuckDuckGo")
    boxes = page.select("#links div.web-result:not(:has(.no-results))")
    hits = [_duckduckgo_hit(box, link) for box in boxes if (link := box.select_one("h2 a[href]"))]
    if not hits and not page.select_one(".no-results"):
        raise _unreadable("DuckDuckGo", answer.status_code)
    return [hit for hit in hits if "duckduckgo.com/y.js" not in hit.url]  # Those are advertisements.


def _duckduckgo_hit(box: Tag, link: Tag) -> Hit:
    url = str(link["href"])
    if "duckduckgo.com/l/?" in url:
        url = httpx.QueryParams(url.partition("?")[2]).get("uddg", url)
    snippet = box.select_one(".result__snippet")
    return Hit(link.get_text(), url, snippet.get_text() if snippet else "")


async def _sogou(query: str, settings: Settings) -> list[Hit]:
    answer, page = await _browse("Sogou", SOGOU, {"query": query, "page": "1"})
    if "antispider" in answer.headers.get("location", "") or page.select_one("#seccodeForm"):
        raise _challenged("Sogou")
    boxes = page.select("div.vrwrap:not(:has(div.special-wrap)), div.rb")
    hits = [_sogou_hit(box, link) for box in boxes if (link := box.select_one("h3 > a[href]"))]
    if not hits and "没有找到" not in page.get_text():  # "Nothing found"
        raise _unreadable("Sogou", answer.status_code)
    return hits


def _sogou_hit(box: Tag, link: Tag) -> Hit:
    url = str(link["href"])
    if url.startswith("/"):
        target = box.select_one("[data-url]")
        url = str(target["data-url"]) if target else SOGOU.removesuffix("/web") + url
    snippet = box.select_one("div.attribute-centent") or box.select_one("div.fz-mid.space-txt, div.ft")
    return Hit(link.get_text(), url, snippet.get_text() if snippet else "")


async def _browse(engine: str, url: str, fields: dict[str, str]) -> tuple[primp.AsyncResponse, BeautifulSoup]:
    """These engines have no API, and serve their result pages to clients that talk as a browser does."""
    try:
        async with primp.AsyncClient(impersonate="random", timeout=SECONDS, follow_redirects=False) as client:
            answer = await client.get(url, params=fields)
            text = answer.text
    except primp.PrimpError as error:
        raise ToolError(f"Could not reach {engine}: {error}") from None
    return answer, BeautifulSoup(text, "lxml")


async def _kagi(query: str, settings: Settings) -> list[Hit]:
    answer = await download(
        httpx.URL(address_of("kagi", settings)),
        "POST",
        json={"query": query, "limit": MOST_HITS},
        headers={"Authorization": f"Bearer {_key('kagi', settings)}"},
    )
    return _listed_hits("Kagi", answer, ("data", "search"), "snippet")


async def _brave(query: str, settings: Settings) -> list[Hit]:
    if len(query) > 400 or len(query.split()) > 50:
        raise ToolError("Brave takes at most 400 characters and 50 words. Shorten the query.")
    answer = await download(
        httpx.URL(address_of("brave", settings)),
        params={"q": query, "count": MOST_HITS, "text_decorations": "false"},
        headers={"X-Subscription-Token": _key("brave", settings), "Accept": "application/json"},
    )
    return _listed_hits("Brave", answer, ("web", "results"), "description")


def _listed_hits(engine: str, answer: Page, path: tuple[str, str], snippet: str) -> list[Hit]:
    try:
        payload: Any = parse_json(answer.content)
        if answer.status != 200:
            fault = Fault.read(payload, answer.status)
            bad_key = answer.status == 401 or fault.mentions("token")
            cure = f"The user can give a valid key with /login {engine.lower()}." if bad_key else _CURE
            raise ToolError(f"{engine} answered {answer.status}: {fault.message.rstrip('.')}. {cure}")
        entries = (payload.get(path[0]) or {}).get(path[1]) or []
        return [
            Hit(html.unescape(entry["title"]), entry["url"], html.unescape(entry.get(snippet) or ""))
            for entry in entries
        ]
    except AttributeError, LookupError, TypeError, ValueError:
        raise _unreadable(engine, answer.status) from None


def _key(service: str, settings: Settings) -> str:
    if key := key_for(service, settings):
        return key
    cure = f"The user can give one with /login {service}, or set {KEY_VARIABLES[service]}."
    raise ToolError(f"There is no key for {service}, so nothing was searched. {cure}")


def _challenged(engine: str) -> ToolError:
    return ToolError(f"{engine} answered with a challenge page (a CAPTCHA), so nothing was searched. {_CURE}")


def _unreadable(engine: str, status: int) -> ToolError:
    return ToolError(f"{engine} answered {status} with something that is not a list of results. {_CURE}")
