"""What the chat shows, and typing in it."""

import base64
import io
import threading

import nbformat
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support.scripted import Reply, python

PASTE = """async (box, data) => {
    const clipboardData = new DataTransfer();
    const bytes = await (await fetch(`data:;base64,${data}`)).blob();
    clipboardData.items.add(new File([bytes], "shot.png", { type: "image/png" }));
    box.dispatchEvent(new ClipboardEvent("paste", { clipboardData, cancelable: true }));
}"""


def test_markdown_prices_maths_and_a_fast_stream(tab, start, model):
    start()
    reply = (
        "It costs $5 to $9, grows as $x^2$, and $weekly-report has it.\n\n"
        "| a | b |\n|---|---|\n| 1 | 2 |\n\n```python\nimport os\n```"
    )
    model.say(Reply(reply, thinking="Pondering the price."), "word " * 20_000 + "The end.")
    tab.say('Keep {"a": 1} and {x} and $HOME?')
    tab.wait_for_end("import os")
    assert model.last("user").endswith('Keep {"a": 1} and {x} and $HOME?')
    expect(tab.log).to_contain_text("It costs $5 to $9, grows as x2, and $weekly-report has it.")
    expect(tab.log.locator("math msup")).to_have_count(1)
    expect(tab.log.get_by_role("cell", name="2")).to_be_visible()
    expect(tab.log.locator(".lc-t-kn")).to_have_text("import")
    expect(tab.log.get_by_text("Pondering the price.")).to_be_hidden()
    tab.log.get_by_text("Thought for").click()
    expect(tab.log.get_by_text("Pondering the price.")).to_be_visible()
    expect(tab.panel.get_by_role("meter", name="Context used")).to_be_visible()

    tab.say("At length")
    tab.wait_for_end("The end.")
    assert tab.log.inner_text().count("word") == 20_000
    assert "rate exceeded" not in tab.server.log.read_text()


def test_model_and_tool_text_stays_text(tab, start, model, server, project):
    picture = f"{server.url}/never-fetched.png"
    hostile = (
        f"<script>window.ran = 1</script><img src='{picture}' onerror='window.ran = 1'>\n\n"
        f"![chart]({picture}) [link](javascript:window.ran=1) ![ref][r]\n\n[r]: {picture}\n\n"
        f"$\\href{{javascript:window.ran=1}}{{x}}$ $\\style{{background:url({picture})}}{{y}}$\n\n"
    )
    fetched = []
    tab.page.on("request", lambda request: "never-fetched" in request.url and fetched.append(request.url))
    path = start("%%agent --auto\nSay it")
    tab.type_in_cell(0, "%%agent --auto\nSay it")
    show = f"display({{'text/html': {hostile!r}}}, raw=True); print({hostile!r})"
    model.say(Reply(hostile, thinking=hostile, calls=python(show).calls), hostile + "Panel end.")
    tab.say(f"--auto {hostile}")
    tab.wait_for_end("Panel end.")
    expect(tab.log).to_contain_text("<script>window.ran = 1</script>")
    assert tab.panel.locator("script, img, iframe, [href^='javascript'], [onerror]").count() == 0

    model.say(python(f"print({hostile!r})"), hostile + "Cell end.")
    tab.run_cell(0)
    expect(tab.cell(0)).to_contain_text("Cell end.")
    tab.command("docmanager:save")
    assert "widget" not in nbformat.writes(nbformat.read(project / "analysis.ipynb", 4))
    tab.close_notebooks()
    tab.open(path)
    tab.cell(0).get_by_role("button", name="Keep as cells").click()
    expect(tab.cell(0).locator("blockquote")).to_have_text("Say it")
    expect(tab.cell(0)).to_contain_text("Cell end.")
    assert tab.notebook.locator(".jp-RenderedMarkdown :is(img, [href^='javascript'])").count() == 0
    assert (tab.page.evaluate("window.ran"), fetched) == (None, [])


def test_answer_now_and_half_an_emoji(tab, start, model):
    start()
    hold = threading.Event()
    model.say(Reply(thinking="On and on", hold=hold), Reply("Half of $\ud83d$ comes first.", hold=hold))
    tab.say("Ponder")
    tab.button("Answer now").click()
    expect(tab.log).to_contain_text("comes first.")
    expect(tab.button("Answer now")).to_have_count(0)
    hold.set()
    tab.wait_for_end("comes first.")


def test_the_first_run_offers_a_model_and_folds_the_others_away(tab, start, server):
    server.configure(provider="on-device")
    start()
    tab.say("Hello")
    question = tab.panel.get_by_role("group", name="the best model for this machine?")
    expect(question.get_by_role("button")).to_have_count(2)
    question.get_by_text("Other choices").click()
    expect(question.get_by_role("button", name="smollm2-135m")).to_be_visible()
    tab.button("Not now").click()
    tab.wait_for_end("No model was downloaded")


def test_typing_completing_and_pasting(tab, start, model, project):
    skill = project / ".agents/skills/weekly-report"
    skill.mkdir(parents=True)
    (skill / "SKILL.md").write_text("---\ndescription: Builds the report.\n---\nUse euros.")
    start("revenue = 5")
    tab.run_cell(0)
    keyboard, option = tab.page.keyboard, tab.panel.get_by_role("listbox").get_by_role("option")
    tab.box.click()
    for typed, name in (("$week", "$weekly-report"), ("on @rev", "@revenue")):
        keyboard.type(typed)
        expect(option).to_contain_text([name])
        keyboard.press("Enter")
    keyboard.press("Shift+Enter")
    keyboard.type("add")
    tab.box.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    expect(tab.box).to_have_value("$weekly-report on @revenue \nadd")

    file = io.BytesIO()
    Image.new("RGB", (4000, 100), "red").save(file, "png")
    tab.box.evaluate(PASTE, base64.b64encode(file.getvalue()).decode())
    expect(tab.panel.get_by_alt_text("Attached image")).to_be_visible()
    model.say("Seen.")
    keyboard.press("Enter")
    tab.wait_for_end("Seen.")
    assert "Use euros." in str(model.last("user"))
    assert tab.log.locator("img").evaluate("image => image.naturalWidth") == 1568

    keyboard.type("/he")
    expect(option).to_contain_text(["/help"])
    keyboard.press("Tab")
    keyboard.press("Enter")
    tab.wait_for_end("/compact")
    tab.say("/nope")
    tab.wait_for_end("There is no command /nope")
    assert tab.sources() == ["revenue = 5"]


@pytest.mark.parametrize("route", ["control channel", "widget messages"])
def test_the_inline_chat(tab, start, model, route):
    hide = "" if route == "control channel" else ".replace('model.widget_manager?.kernel', 'null')"
    patch = (
        "import localcode_jupyter.kernel.panel.widget as widget, localcode_jupyter.files as files\n"
        f"widget.read_text = lambda path: files.read_text(path){hide}"
    )
    start(patch, "%agent /chat", panel=False)
    tab.run_cell(0)
    tab.run_cell(1)
    chat = tab.cell(1).locator(".lc-chat")
    expect(chat).to_contain_text("What shall we work on?")
    model.say(python("x = 41 + 1"), "Inline answer.")
    chat.get_by_role("textbox", name="Message").click()
    tab.page.keyboard.type("a dd b")
    tab.page.keyboard.press("Enter")
    chat.get_by_role("button", name="Allow once").click()
    expect(chat).to_contain_text("Inline answer.")
    assert model.last("user").endswith("a dd b")
    assert tab.value("x") == "42"
    assert len(tab.cells()) == (3 if route == "control channel" else 2)


def test_a_kernel_without_the_package_gets_the_install_command(tab, start, server, project):
    (project / "refuser.py").write_text(
        "import os, sys\n"
        "class Finder:\n"
        "    def find_spec(name, *_):\n"
        "        if name == 'localcode_jupyter' and not os.path.exists('installed'):\n"
        "            raise ModuleNotFoundError(f'No module named {name!r}')\n"
        "sys.meta_path.insert(0, Finder)\n"
    )
    server.add_kernel("bare", before="import refuser")
    tab.page.evaluate("() => jupyterapp.serviceManager.kernelspecs.refreshSpecs()")
    start("1 + 1", kernel="bare", panel=False)
    tab.command("localcode:chat")
    expect(tab.panel).to_contain_text('python" -m pip install')
    tab.run_cell(0)
    assert tab.cells()[0]["execution_count"] == 1
    (project / "installed").touch()
    tab.button("Try again").click()
    expect(tab.box).to_be_visible()


def test_a_long_thread_is_fetched_as_it_is_scrolled_back(tab, start, server, project):
    server.store_thread(project, 150, "An answer.")
    start()
    items = tab.log.locator("article")
    expect(items.last).to_be_in_viewport()
    assert items.count() < 150
    scroller = tab.panel.locator(".lc-scroller")
    while (shown := items.count()) < 150:
        top = items.first.element_handle()
        scroller.evaluate("node => { node.scrollTop = 0 }")
        expect(items).not_to_have_count(shown)
        assert 0 < top.bounding_box()["y"] - scroller.bounding_box()["y"] < 100  # The reader's place is kept.
    assert items.all_text_contents()[::2] == [f"Question {number}" for number in range(75)]
