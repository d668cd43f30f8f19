"""One visit to a page, in a real Chromium with a new profile."""

import contextlib
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from playwright.async_api import Browser, Error, Locator, Page, Playwright, async_playwright

from localcode_jupyter.errors import ToolError
from localcode_jupyter.kit.pictures import show_picture
from localcode_jupyter.kit.results import PathLike, input_file, output_file, save
from localcode_jupyter.providers import background

PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
CHANNELS = ("chrome", "msedge", None)
"""Where none is on PATH: an installed Chrome or Edge, then Playwright's own download."""
FIND_MS, SETTLE_MS = 3000, 3000
FIELDS = "input:not([type=hidden],[type=submit],[type=button],[type=reset]), textarea, select"
CLICKABLE = "button, a[href], [role=button], [type=submit], [type=button], summary"
NAMES = """elements => elements.map(each => {
    const label = each.labels?.[0]?.textContent.replace(each.textContent, "").trim();
    const isButton = each.matches("input[type=submit], input[type=button]");
    const own = each.matches("select, textarea") ? "" : isButton ? each.value : each.innerText;
    return each.ariaLabel || label || each.placeholder || own || each.title || each.name || each.id || "";
})"""
MOST_NAMES = 40


def browse(
    address: str,
    *,
    fill: Mapping[str, object] | None = None,
    click: str | Sequence[str] = (),
    then: Sequence[Mapping[str, Any]] = (),
    screenshot: PathLike = "",
) -> None:
    """`address` may be a local HTML file."""
    path = output_file(screenshot, [".png"]) if screenshot else None
    steps = [{"fill": fill, "click": click}, *then]
    # On a loop of its own, since the kernel's is busy running this cell.
    text, picture = background.run(_visit(_url(address), steps, bool(path)))
    if path:
        save(path, picture)
        show_picture(picture)
        print(f"Saved the screenshot as {path}.")
    print(text)


def _url(address: str) -> str:
    if "://" in address:
        return address
    if Path(address).is_file() or re.fullmatch(r"([./~].*|[^./]*(/.*)?)\.html?", address):
        return input_file(address).absolute().as_uri()
    return f"{'http' if address.startswith(('localhost', '127.')) else 'https'}://{address}"


async def _visit(url: str, steps: list[Mapping[str, Any]], photograph: bool) -> tuple[str, bytes]:
    async with async_playwright() as playwright, await _launch(playwright) as browser:
        page = await browser.new_page(accept_downloads=False)
        try:
            reply = await page.goto(url)
            await _settle(page)
            for step in steps:
                page = await _act(page, **step)
            status = f"The server answered HTTP {reply.status}.\n" if reply and not reply.ok else ""
            return status + await _describe(page), await page.screenshot(
                full_page=True
            ) if photograph else b""
        except Error as error:
            raise ToolError(f"The browser failed: {error.message.splitlines()[0]}") from None


async def _launch(playwright: Playwright) -> Browser:
    # Playwright switches the sandbox off unless told. As root, Chromium cannot have one.
    sandbox = not hasattr(os, "geteuid") or os.geteuid() != 0
    ways: list[dict[str, Any]] = [{"executable_path": path} for path in map(shutil.which, PROGRAMS) if path]
    causes = []
    for way in [*ways, *({"channel": channel} for channel in CHANNELS)]:
        try:
            return await playwright.chromium.launch(chromium_sandbox=sandbox, **way)
        except Error as error:
            causes.append(error.message.splitlines()[0])
    cause = causes[0] if ways else "none is installed"
    raise ToolError(f"Could not start Chromium: {cause}. Install Chrome or Chromium.")


async def _act(page: Page, fill: Mapping[str, object] | None = None, click: str | Sequence[str] = ()) -> Page:
    for name, value in (fill or {}).items():
        await _enter(await _find(page, FIELDS, name, "field"), value)
    for name in [click] if isinstance(click, str) else click:
        await (await _find(page, CLICKABLE, name, "button or link")).click(timeout=FIND_MS)
        await _settle(page)
        if page is not page.context.pages[-1]:  # It opened a tab.
            page = page.context.pages[-1]
            await _settle(page)
    return page


async def _enter(field: Locator, value: object) -> None:
    kind = await field.evaluate("each => each.type")
    if kind.startswith("select"):
        await field.select_option(str(value), timeout=FIND_MS)
    elif kind in {"checkbox", "radio"}:
        await field.set_checked(str(value).lower() not in {"false", "no", "off", "0", ""}, timeout=FIND_MS)
    else:
        await field.fill(str(value), timeout=FIND_MS)


async def _find(page: Page, selector: str, wanted: str, what: str) -> Locator:
    """By the names that `_describe` prints. A part of a name will do, if only one has it."""
    names = await _names(page, selector)
    exact = [index for index, name in enumerate(names) if name.casefold() == wanted.casefold()]
    found = exact[:1] or [index for index, name in enumerate(names) if wanted.casefold() in name.casefold()]
    if len(found) != 1:
        raise ToolError(f"The page has no single {what} named {wanted!r}. It has: {_listed(names)}")
    return _visible(page, selector).nth(found[0])


async def _describe(page: Page) -> str:
    text = await page.evaluate("document.body?.innerText ?? document.documentElement.textContent")
    lines = [f"Page: {await page.title()} ({page.url})", re.sub(r"\n\s*\n", "\n", text).strip()]
    for title, selector in (("Fields", FIELDS), ("Buttons and links", CLICKABLE)):
        if names := _listed(await _names(page, selector)):
            lines.append(f"{title}: {names}")
    return "\n".join(lines)


def _visible(page: Page, selector: str) -> Locator:
    return page.locator(selector).locator("visible=true")


async def _names(page: Page, selector: str) -> list[str]:
    return [" ".join(name.split()) for name in await _visible(page, selector).evaluate_all(NAMES)]


def _listed(names: list[str]) -> str:
    return "; ".join(list(dict.fromkeys(filter(None, names)))[:MOST_NAMES])


async def _settle(page: Page) -> None:
    await page.wait_for_timeout(300)  # Time for a click's script to start its request.
    with contextlib.suppress(Error):  # Some pages never stop talking.
        await page.wait_for_load_state("networkidle", timeout=SETTLE_MS)
