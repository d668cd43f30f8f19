import gzip
import io
import itertools
import json
import threading
from dataclasses import asdict

import pytest
from matplotlib.figure import Figure

from localcode_jupyter.agent.ask import Ask
from localcode_jupyter.errors import ToolError
from localcode_jupyter.events import Answer
from localcode_jupyter.tools import web_client
from localcode_jupyter.tools.mcp import Mcp
from localcode_jupyter.tools.web_fetch import WebFetch
from localcode_jupyter.tools.web_search import WebSearch
from tests.support.asking import png
from tests.support.projects import bench_in, run
from tests.support.scripted import call
from tests.support.web import CUT, HOLD, Reply, Site, page, redirect

ARTICLE = """<!doctype html><html><head><title>groupby</title><style>p {color: red}</style></head><body>
<nav><a href="/">Home</a></nav>
<main><h1>Grouping <a href="#top">¶</a></h1><script>track()</script>
<p>Use <code>as_index</code> &amp; see <a href="../agg.html" title="More">agg</a>.
<img src="data:image/png;base64,AAAA" alt="A chart"></p>
<pre>for key, part in df.groupby("a"):
    print(key)</pre>
<table><tr><th>a</th><th>sum</th></tr><tr><td>x</td><td>3</td></tr></table></main>
<footer>Cookies</footer></body></html>"""


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture
def fetch(site, folder):
    def fetch(reply):
        site.routes["/docs/page"] = reply
        return run(WebFetch(url=f"{site.url}/docs/page"), bench_in(folder))

    return fetch


def test_the_three_schemas_are_short():
    assert len(json.dumps([asdict(tool.spec()) for tool in (WebSearch, WebFetch, Mcp)])) < 900


def test_a_page_becomes_its_content_as_markdown(fetch, site):
    assert fetch(page(ARTICLE)).text == (
        f"groupby\n\n# Grouping ¶\n\nUse `as_index` & see [agg]({site.url}/agg.html).\n[Image: A chart]\n\n"
        '```\nfor key, part in df.groupby("a"):\n    print(key)\n```\n\n| a | sum |\n| --- | --- |\n| x | 3 |'
    )


@pytest.mark.parametrize(
    "reply",
    [
        page("<p>收入</p>".encode("gbk"), "text/html; charset=GBK"),
        page('<meta charset="gbk"><p>收入</p>'.encode("gbk"), "text/html"),
        page("<p>收入</p>", "text/html; charset=no-such"),
        page("\ufeff收入", "text/csv"),
        page("\ufeff收入", "text/csv; charset=utf-8"),
        page("收入".encode("utf-16"), "text/plain; charset=utf-16"),
        page(gzip.compress("收入".encode()), "application/json", headers={"Content-Encoding": "gzip"}),
        page("<div>" * 5000 + "收入"),
    ],
)
def test_text_survives_the_ways_that_it_is_served(fetch, reply):
    assert fetch(reply).text == "收入"


def test_a_long_list_keeps_its_numbers(fetch):
    assert fetch(page('<ol start="5">' + "<li>item</li>" * 300)).text.endswith("304. item")


def test_odd_markup_raises_no_warning(fetch, recwarn):
    assert fetch(page('<?xml version="1.0"?><rss><item>News</item></rss>')).text == "News"
    assert not recwarn


def test_a_pdf_is_read_whatever_it_is_called(fetch):
    figure = Figure()
    figure.text(0.1, 0.5, "Revenue rose")
    figure.savefig(pdf := io.BytesIO(), format="pdf")
    assert fetch(page(pdf.getvalue(), "application/octet-stream")).text == "[Page 1 of 1]\nRevenue rose\n"


def test_an_image_goes_to_the_model(fetch):
    assert fetch(page(png(), "image/png")).images[0].media_type == "image/png"


def test_a_page_with_no_text_says_so(fetch):
    assert "JavaScript" in fetch(page('<title>App</title><div id="root"></div><script>go()</script>')).text


def test_endless_text_is_cut_and_said_so(fetch):
    text = fetch(Reply(itertools.repeat(b"1,2\n" * 50_000), headers={"Content-Type": "text/csv"})).text
    assert text.endswith("1,2\n\n[Only the first 2 MB were read.]")


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (page("<p>No such page</p>", status=404), "404 Not Found.\nNo such page"),
        (page(b"PK\x03\x04\0\0", "application/zip"), "application/zip, not text"),
        (page(b"%PDF-1.7 broken", "application/pdf"), "PDF could not be read"),
        (page(b"not a picture", "image/png"), "could not be read as an image"),
        (Reply(itertools.chain([b"%PDF-"], itertools.repeat(b"0" * 10**6))), "larger than 20 MB"),
        (Reply([b"Half", CUT]), "Could not reach"),
        (redirect("/docs/page"), "keeps redirecting"),
        (redirect("ftp://127.0.0.1/file"), "not a web address"),
    ],
)
def test_a_failure_names_its_cause(fetch, reply, cause):
    with pytest.raises(ToolError, match=cause):
        fetch(reply)


def test_a_slow_page_meets_the_time_limit(fetch, site, monkeypatch):
    monkeypatch.setattr(web_client, "SECONDS", 0.5)
    with pytest.raises(ToolError, match="did not finish"):
        fetch(Reply([b"Slow", HOLD]))


def test_stop_drops_the_connection(site, folder):
    site.routes["/"] = HOLD
    bench = bench_in(folder)
    threading.Thread(target=lambda: site.holding.wait(30) and bench.stop.set(), daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        run(WebFetch(url=site.url), bench)
    assert site.client_left.wait(30)


@pytest.mark.parametrize("url", ["file:///notes.txt", "", "two words", "http://host:99999", "http://[oops"])
def test_only_web_addresses_are_taken(folder, url):
    with pytest.raises(ToolError, match="not a web address"):
        WebFetch(url=url).plan(bench_in(folder))


@pytest.mark.parametrize(
    ("url", "host"),
    [(" example.org/a ", "example.org"), ("https://good.example@other.example/", "other.example")],
)
def test_the_approval_names_the_true_host(folder, url, host):
    assert WebFetch(url=url).plan(bench_in(folder)).intent.title == f"Fetch from {host}"


@pytest.mark.parametrize("answer", ["y", "n"])
def test_only_a_redirect_to_another_host_asks_again(session, service, site, answer):
    with Site() as other:
        site.routes = {"/a": redirect("/b"), "/b": redirect(f"{other.url}/c")}
        other.routes["/c"] = page("<p>Moved here</p>")
        session.user.answers = [Answer("y"), Answer(answer)]
        service.say(call("web_fetch", url=f"{site.url}/a"), "Done.")
        session.send(Ask("Read it"))
    assert [question.detail for question in session.user.questions] == [f"{site.url}/a", f"{other.url}/c"]
    assert (service.last("tool") == "Moved here") == bool(other.visits) == (answer == "y")
