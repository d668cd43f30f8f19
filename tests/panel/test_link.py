from types import SimpleNamespace

import pytest

from localcode_jupyter.errors import ToolError
from localcode_jupyter.kernel.panel import link as link_module
from localcode_jupyter.kernel.panel.link import CARRIER, Link, NoAnswer


@pytest.fixture
def kernel():
    session = SimpleNamespace(send=lambda *arguments: None)
    return SimpleNamespace(
        control_handlers={CARRIER: lambda *_: "ordinary"}, session=session, iopub_socket=None
    )


@pytest.fixture
def link(kernel, monkeypatch):
    monkeypatch.setattr(link_module, "PATIENCE_WITH_A_TAB", 0.01)
    link = Link(kernel, {}.get)
    link.asked, link.answers = [], {}

    def browser(message):
        link.asked.append(tab := message["to"])
        if tab in link.answers:
            link.receive({"tab": tab, "reply": message["id"], **link.answers[tab]})

    link.add_outlet(browser)
    for tab, path in (("first", "a.ipynb"), ("second", "a.ipynb"), ("other", "b.ipynb")):
        link.greet(tab, path)
    return link


def test_an_ordinary_request_reaches_the_kernels_own_handler(link, kernel):
    assert kernel.control_handlers[CARRIER](None, None, {"content": {}}) == "ordinary"


def test_only_the_tab_where_the_turn_began_is_asked(link):
    link.answers = {"first": {"result": 1}, "second": {"result": 2}}
    assert (link.call("first", "cells", {}, patience=5), link.asked) == (1, ["first"])


def test_a_silent_tab_gives_way_to_one_on_the_same_notebook_and_is_not_waited_for_again(link):
    link.answers = {"second": {"result": 2}, "other": {"result": 3}}
    assert [link.call("first", "cells", {}, patience=5) for _ in range(2)] == [2, 2]
    assert link.asked == ["first", "second", "second"]


def test_another_notebook_on_the_same_kernel_is_never_edited(link):
    link.answers = {"other": {"result": 3}}
    with pytest.raises(NoAnswer):
        link.call("first", "edit", {}, patience=0.3)
    assert link.asked == ["first", "second"]


def test_a_refusal_goes_to_the_model(link):
    link.answers = {"first": {"error": "It is locked."}}
    with pytest.raises(ToolError, match="It is locked"):
        link.call("first", "edit", {}, patience=5)
