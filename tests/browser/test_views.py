"""Threads, settings, memory and the welcome."""

from playwright.sync_api import expect


def test_threads_are_searched_opened_renamed_exported_and_deleted(tab, start, model):
    start()
    model.say("Apples are red.", "Pears are green.")
    tab.say("About apples")
    tab.wait_for_end("Apples are red.")
    tab.button("New thread").click()
    expect(tab.panel.get_by_text("What shall we work on?")).to_be_visible()
    tab.say("About pears")
    tab.wait_for_end("Pears are green.")

    rows = tab.panel.get_by_role("list", name="Threads").get_by_role("listitem")
    tab.button("Threads").click()
    expect(rows).to_contain_text(["About pears", "About apples"])
    tab.panel.get_by_role("searchbox", name="Search threads").fill("RED")
    expect(rows).to_have_count(1)
    rows.hover()
    tab.button("Rename").click()
    tab.page.keyboard.type("Fruit <b>one</b>\n")
    expect(rows).to_contain_text(["Fruit <b>one</b>"])
    rows.hover()
    with tab.page.expect_download() as download:
        tab.button("Export").click()
    assert "Apples are red." in download.value.path().read_text()
    rows.get_by_text("Fruit").click()
    tab.wait_for_end("Apples are red.")
    expect(tab.log).not_to_contain_text("Pears")

    tab.button("Threads").click()
    rows.hover()
    tab.button("Delete").click()
    expect(rows).to_contain_text(["Delete for good?"])
    tab.button("Delete").click()
    expect(rows).to_have_text(["No thread matches."])
    tab.page.keyboard.press("Escape")
    expect(tab.panel.get_by_text("What shall we work on?")).to_be_visible()


def test_settings(tab, start, server, project):
    start()
    tab.page.keyboard.press("Control+Shift+2")
    labels = tab.panel.locator(".lc-setting label")
    served = ["Where Models Run", "OpenAI-Compatible API Key", "Model", "Reasoning Effort", "Search Provider"]
    later = ["Memory", "Permission Mode", "Workspace"]
    expect(labels).to_have_text([*served, *later, "Base URL", "Context Window"])
    expect(tab.panel.locator("datalist option")).to_have_attribute("value", "scripted")

    def field(name):
        return tab.panel.locator("input, select").and_(tab.page.get_by_label(name, exact=True))

    field("OpenAI-Compatible API Key").fill("sk-a-test-key-0123456789")
    field("OpenAI-Compatible API Key").press("Enter")
    expect(field("OpenAI-Compatible API Key")).to_have_attribute("placeholder", "Saved")
    expect(field("OpenAI-Compatible API Key")).to_have_value("")
    tab.button("Remove").click()
    expect(field("OpenAI-Compatible API Key")).to_have_attribute("placeholder", "Paste a key")

    field("Where Models Run").select_option(label="On Device")
    on_device = [
        "Model",
        "Model Folder",
        "Reasoning Effort",
        "Thinking Budget",
        "Search Provider",
        "Work Attitude",
    ]
    expect(labels).to_have_text(
        ["Where Models Run", *on_device, *later, "Context Window", "Cache Limit (GB)"]
    )
    expect(tab.panel.get_by_role("region", name="Avg. Speed")).to_contain_text("Token Generation")
    expect(tab.button("Model Speed")).to_be_visible()
    field("Thinking Budget").press("ArrowRight")
    field("Memory").uncheck()
    field("Model Folder").fill("models")
    field("Context Window").fill("lots")
    field("Context Window").press("Enter")
    expect(tab.panel).to_contain_text("Use a number of tokens")
    expect(tab.panel).to_contain_text("GiB/s")
    saved = (server.home / "settings.toml").read_text()
    assert all(
        line in saved for line in ("thinking_budget = 131328", "memory = false", 'model_folder = "models"')
    )

    tab.page.keyboard.press("Control+Shift+1")
    expect(tab.box).to_be_focused()
    field("Permission mode").select_option("auto")
    tab.say("/config permission_mode")
    tab.wait_for_end("auto")
    assert "permission_mode" not in (server.home / "settings.toml").read_text()


def test_memory_and_instructions_of_any_project(tab, start, model, project):
    (project / "other").mkdir()
    (project / "other" / "AGENTS.md").write_bytes(b"# Other\r\nRound to **euros**.\r\n")
    start(name="other/old.ipynb")
    model.say("Hello.")
    tab.say("Hi")
    tab.wait_for_end("Hello.")
    start()
    tab.say("/memory")
    rows = tab.panel.get_by_role("list", name="Files").get_by_role("listitem")
    tab.panel.get_by_label("Project", exact=True).select_option(str(project / "other"))
    tab.panel.get_by_role("searchbox", name="Search files").fill("EUROS")
    expect(rows).to_have_text(["AGENTS.mdRound to **euros**."])
    rows.get_by_role("button").click()
    expect(tab.panel.locator(".lc-file strong")).to_have_text("euros")

    editor = tab.panel.get_by_role("textbox", name="Text of AGENTS.md")
    tab.button("Edit").click()
    editor.fill("# Other\nRound to pounds.\n")
    tab.button("Save").click()
    expect(tab.panel.locator(".lc-file p")).to_have_text("Round to pounds.")
    assert (project / "other" / "AGENTS.md").read_bytes() == b"# Other\r\nRound to pounds.\r\n"

    tab.button("Edit").click()
    (project / "other" / "AGENTS.md").write_text("Written elsewhere.")
    tab.button("Save").click()
    expect(tab.panel).to_contain_text("changed while you were editing")
    assert (project / "other" / "AGENTS.md").read_text() == "Written elsewhere."


def test_a_new_thread_has_a_starter_prompt_and_the_demo_video(tab, start, project):
    (project / ".localc").mkdir()
    (project / ".localc" / "first_time_prompts.txt").write_text("Chart the orders\n§\nChart the orders\n")
    (project / ".localc" / "project_demo.mp4").write_bytes(bytes(range(256)) * 10_000)
    start()
    expect(tab.box).to_have_value("Chart the orders")
    video = tab.panel.get_by_label("Project demo")
    assert video.evaluate("async video => (await (await fetch(video.src)).blob()).size") == 2_560_000
    tab.button("Close the video").click()
    expect(tab.panel.get_by_text("What shall we work on?")).to_be_visible()
