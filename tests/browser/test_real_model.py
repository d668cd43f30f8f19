import pytest
from playwright.sync_api import expect

from tests.support.models import MODEL_FOLDER, smollm2_1_7b
from tests.support.sample import copy_sample

LOAD = 'import pandas as pd\n\norders = pd.read_csv("data/orders.csv", parse_dates=["date"])\norders.head(3)'


@pytest.mark.real_model
def test_from_a_question_to_a_chart_in_a_new_cell(tab, start, server, project):
    smollm2_1_7b()
    server.configure(model="smollm2-1.7b", model_folder=str(MODEL_FOLDER), search_provider="disabled")
    copy_sample(project)
    start(LOAD)
    tab.command("application:toggle-left-area")
    tab.run_cell(0)

    tab.say("Which product has the highest total amount?")
    tab.button("Allow for this thread").click(timeout=120_000)
    tab.wait_for_end("House blend 1 kg")
    tab.say("Draw a bar chart of the total amount by product.")
    expect(tab.notebook.locator(".jp-OutputArea img")).to_be_visible()
    expect(tab.log).to_have_attribute("aria-busy", "false")
    chart = tab.cells()[-1]
    assert "orders" in chart["source"] and any(
        "image/png" in each.get("data", {}) for each in chart["outputs"]
    )
