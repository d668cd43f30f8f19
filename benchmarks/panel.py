"""How soon the panel shows streamed text, and whether it stays smooth with long threads and notebooks.

Real JupyterLab in Chromium, with a scripted model so that only our own delay is timed.
Run it with `python -m benchmarks.panel`.
"""

import statistics
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from playwright.sync_api import expect, sync_playwright

from localcode_jupyter.markup import table
from tests.support import scripted
from tests.support.lab import Server, Tab, launch_chromium

SIZES = {"Empty": (0, 1), "1,000 messages": (1000, 1), "1,000 cells": (0, 1000)}
WORDS = 200
ANSWER = "The **mean** is $\\bar{x}$:\n\n```python\ndf.groupby('a').b.mean()\n```\n\n- one\n- two"

# A timer set inside an animation frame fires once that frame has been drawn.
WATCH = """() => {
    const drawn = (then) => requestAnimationFrame(() => setTimeout(then));
    window.seen = {};
    window.keys = [];
    const log = document.querySelector(".lc-log");
    new MutationObserver(() => {
        const words = log.lastElementChild.lastElementChild.textContent.match(/w\\d{5}/g) ?? [];
        drawn(() => { for (const word of words) seen[word] ??= Date.now(); });
    }).observe(log, { childList: true, subtree: true });
    window.onKey ??= (event) => drawn(() => keys.push(performance.now() - event.timeStamp));
    window.addEventListener("keydown", onKey, true);
}"""
SCROLL = """async (node) => {
    const frames = [];
    let last = await new Promise(requestAnimationFrame);
    for (let step = 0; step < 120; step++) {
        node.scrollTop += step < 60 ? -80 : 80;
        const now = await new Promise(requestAnimationFrame);
        frames.push(now - last);
        last = now;
    }
    return frames;
}"""


def show_whole_thread(tab, messages):
    items = tab.log.locator("article")
    while (shown := items.count()) < messages:
        tab.panel.get_by_text("Show earlier messages").dispatch_event("click")
        expect(items).not_to_have_count(shown)


def stream_delays(tab, model):
    sent, write = {}, scripted._Handler._chunk

    def timed(handler, delta, finish=None):
        sent[delta.get("content", "").strip()] = time.time() * 1000
        write(handler, delta, finish)

    words = [f"w{number:05}" for number in range(WORDS)]
    model.say(scripted.Reply(" ".join(words), pause=0.025))
    with patch.object(scripted._Handler, "_chunk", timed):
        tab.say("Stream")
        time.sleep(WORDS * 0.025 + 1)  # Playwright's own polling would be timed too.
        tab.wait_for_end(words[-1])
    seen = tab.page.evaluate("seen")
    return [seen[word] - sent[word] for word in words]


def key_delays(tab, target):
    target.click()
    tab.page.evaluate("keys.length = 0")
    tab.page.keyboard.type("a quick look at the orders of last week " * 2, delay=60)
    return tab.page.evaluate("keys")


def measure(tab, server, model, name, messages, cells):
    path = f"{name}/analysis.ipynb"
    server.write_notebook(path, *(f"x{number} = {number}" for number in range(cells)))
    server.store_thread(server.root / name, messages, ANSWER)
    tab.open(path)
    model.say("Warm.")
    tab.say("Hello")
    tab.wait_for_end("Warm.")
    show_whole_thread(tab, messages)
    tab.page.wait_for_function(
        "() => shown().content.widgets.every((cell) => !cell.isPlaceholder())", timeout=0
    )
    tab.page.evaluate(WATCH)
    times = {
        "Streamed word to screen": stream_delays(tab, model),
        "Key to screen, in the message box": key_delays(tab, tab.box),
        "Frame, scrolling the chat": tab.panel.locator(".lc-scroller").evaluate(SCROLL),
        "Key to screen, in a cell": key_delays(tab, tab.cell(0).locator(".cm-content")),
        "Frame, scrolling the notebook": tab.notebook.locator(".jp-WindowedPanel-outer").evaluate(SCROLL),
    }
    tab.close_notebooks()
    server.end_kernels()
    return times


def summary(times, baseline):
    median = statistics.median(times)
    ratio = f", {median / statistics.median(baseline):.1f}×" if times is not baseline else ""
    return f"{median:.0f} ({statistics.quantiles(times, n=20)[-1]:.0f}){ratio}"


def main():
    with tempfile.TemporaryDirectory() as top, sync_playwright() as playwright:
        server, model = Server(Path(top)), scripted.ScriptedService(window=10**6)
        try:
            server.use(model, memory=False)
            tab = Tab(launch_chromium(playwright), server)
            results = [measure(tab, server, model, name, *size) for name, size in SIZES.items()]
        finally:
            server.close()
    rows = ([row, *(summary(result[row], times) for result in results)] for row, times in results[0].items())
    print(table(["Milliseconds: median (95th percentile), and against empty", *SIZES], rows))


if __name__ == "__main__":
    main()
