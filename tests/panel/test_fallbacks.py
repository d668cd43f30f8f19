"""A real kernel whose front end is not JupyterLab, or has gone silent."""

from tests.support.scripted import python


def test_a_silent_tab_falls_back_to_typing(kernel, service):
    kernel.run(
        "from localcode_jupyter.kernel.panel import attach, live_notebook\n"
        "live_notebook.PATIENCE_TO_READ = 0.1\n"
        "attach.attach(get_ipython(), 'analysis.ipynb')"
    )
    service.say(python("x = 1"), "Set.")
    run = kernel.run("%%agent\nSet x", answers=["y"], cell_id="asks")
    assert run.ok, run.error
    assert len(run.prompts) == 1
    assert kernel.value("x") == 1


def test_chat_leaves_a_hint_where_widgets_do_not_load(kernel, service):
    (output,) = kernel.run("%agent /chat").outputs
    assert "%%agent works anywhere" in output["data"]["text/plain"]
    service.say("Still here.")
    assert "Still here." in kernel.run("%%agent\nHello").text
