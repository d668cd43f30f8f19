import pytest

from localcode_jupyter import keys
from localcode_jupyter.agent.ask import Ask
from localcode_jupyter.errors import ToolError
from localcode_jupyter.events import Answer
from localcode_jupyter.settings import Settings
from localcode_jupyter.tools import web_engines
from localcode_jupyter.tools.web_search import WebSearch
from tests.support.projects import bench_in, opened, run
from tests.support.scripted import call
from tests.support.web import CUT, Reply, Site, json_reply, page, redirect

QUERY = "C++ & 数据 #1"
URL = "https://example.org/a%20b?c=1&d=2"
FOUND = f"Tea & cake\n{URL}\nAll about tea."


def duckduckgo_result(link, title):
    return f"""<div class="result web-result"><div class="links_main result__body">
    <h2 class="result__title"><a class="result__a" href="{link}">{title}</a></h2>
    <a class="result__snippet" href="{link}">All about <b>tea</b>.</a></div></div>"""


WRAPPED = "//duckduckgo.com/l/?uddg=https%3A%2F%2Fexample.org%2Fa%2520b%3Fc%3D1%26d%3D2&amp;rut=9"
DUCKDUCKGO = f"""<div id="links">{duckduckgo_result("https://duckduckgo.com/y.js?ad=1", "Buy now")}
{duckduckgo_result(WRAPPED, "Tea &amp; cake")}</div>"""
SOGOU = f"""<div class="vrwrap"><div class="special-wrap"><h3><a href="/x">Box</a></h3></div></div>
<div class="vrwrap"><h3 class="vr-title"><a href="/link?url=abc"><em>Tea</em> &amp; cake</a></h3>
<div class="fz-mid space-txt">All about
tea.</div><div data-url="{URL}"></div></div>"""
RESULTS = {
    "duckduckgo": page(DUCKDUCKGO),
    "sogou": page(SOGOU),
    "kagi": json_reply(
        {"data": {"search": [{"title": "Tea & cake", "url": URL, "snippet": "All about tea."}]}}
    ),
    "brave": json_reply(
        {"web": {"results": [{"title": "Tea &amp; cake", "url": URL, "description": "All about tea."}]}}
    ),
}


@pytest.fixture
def engines(monkeypatch):
    with Site() as site:
        site.routes = {f"/{name}": reply for name, reply in RESULTS.items()}
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(web_engines, "DUCKDUCKGO", f"{site.url}/duckduckgo")
        monkeypatch.setattr(web_engines, "SOGOU", f"{site.url}/sogou")
        for name in ("kagi", "brave"):
            monkeypatch.setitem(keys.ADDRESSES, name, f"{site.url}/{name}")
            monkeypatch.setenv(keys.KEY_VARIABLES[name], f"{name}-0123456789")
        yield site


def search(folder, engine):
    return run(WebSearch(query=QUERY), bench_in(folder, search_provider=engine)).text


@pytest.mark.parametrize("engine", RESULTS)
def test_the_query_and_key_go_to_the_chosen_engine_only(engines, folder, engine):
    assert search(folder, engine) == FOUND
    (visit,) = engines.visits
    assert visit.path == f"/{engine}"
    assert QUERY in (visit.json if engine == "kagi" else visit.query).values()
    sent = {name: value for name, value in visit.headers.items() if "0123456789" in value}
    expected = {
        "kagi": {"Authorization": "Bearer kagi-0123456789"},
        "brave": {"X-Subscription-Token": "brave-0123456789"},
    }
    assert sent == expected.get(engine, {})


@pytest.mark.parametrize(
    ("engine", "reply"),
    [
        ("duckduckgo", page('<div id="links"><div class="no-results">No results.</div></div>')),
        ("sogou", page("<p>抱歉，没有找到相关的网页</p>")),
        ("kagi", json_reply({"data": {}})),
        ("brave", json_reply({"query": {}})),
    ],
)
def test_an_empty_result(engines, folder, engine, reply):
    engines.routes[f"/{engine}"] = reply
    assert search(folder, engine) == "No results."


@pytest.mark.parametrize(
    ("engine", "reply", "cause"),
    [
        ("duckduckgo", page('<form id="challenge-form"></form>'), "challenge page"),
        ("duckduckgo", page("", status=202), "challenge page"),
        ("sogou", redirect("/antispider/?from=web"), "challenge page"),
        ("kagi", json_reply({"errors": [{"code": "x", "message": "Bad key"}]}, 401), "Bad key.*/login kagi"),
        ("kagi", json_reply({"error": [{"code": "x", "message": "Limit"}]}, 429), "429: Limit"),
        ("brave", json_reply({"error": {"code": "SUBSCRIPTION_TOKEN_INVALID"}}, 422), "/login brave"),
        ("brave", redirect("/kagi", 307), "307"),
        *((engine, page("<p>A new layout</p>"), "not a list of results") for engine in RESULTS),
        *((engine, page("<p>Down</p>", status=503), "503") for engine in RESULTS),
    ],
)
def test_a_failure_is_never_an_empty_result(engines, folder, engine, reply, cause):
    engines.routes[f"/{engine}"] = reply
    with pytest.raises(ToolError, match=cause):
        search(folder, engine)
    assert len(engines.visits) == 1


@pytest.mark.parametrize("engine", RESULTS)
def test_a_dropped_connection_is_named(engines, folder, engine):
    engines.routes[f"/{engine}"] = Reply([b"<html>", CUT])
    with pytest.raises(ToolError, match="Could not reach"):
        search(folder, engine)


def test_without_a_key_nothing_is_sent(engines, folder, monkeypatch):
    monkeypatch.delenv("KAGI_API_KEY")
    with pytest.raises(ToolError, match="/login kagi"):
        search(folder, "kagi")
    assert not engines.visits


def test_disabled_search_has_no_tool(folder):
    assert not WebSearch.available(opened(folder), Settings(search_provider="disabled"))


def test_the_agent_searches_after_a_yes_to_the_query(engines, session, service):
    session.user.answers = [Answer("y")]
    service.say(call("web_search", query=QUERY), "Done.")
    session.send(Ask("Look it up"))
    assert (session.user.questions[0].detail, service.last("tool")) == (QUERY, FOUND)
