"""The main job, on smollm2-1.7b in a real kernel. Its code runs unreviewed, in a scratch folder."""

import docx
import pandas as pd
import pytest

from tests.support.kernel import Kernel
from tests.support.models import MODEL_FOLDER, smollm2_1_7b
from tests.support.sample import copy_sample

pytestmark = pytest.mark.real_model

TABLE = """
import pandas as pd
visits = pd.DataFrame({'clinic': ['east', 'west', 'north'] * 100, 'minutes': range(7, 307), 'fee': 35.5})
"""


@pytest.fixture(autouse=True)
def real_model(monkeypatch):
    smollm2_1_7b()
    monkeypatch.setenv("LOCALCODE_MODEL", "smollm2-1.7b")
    monkeypatch.setenv("LOCALCODE_MODEL_FOLDER", str(MODEL_FOLDER))
    monkeypatch.setenv("LOCALCODE_SEARCH_PROVIDER", "disabled")


def answer(kernel, message):
    run = kernel.run(f"%%agent --auto --to _answer {message}")
    assert run.ok, run.error + run.text
    print(run.text)
    return kernel.value("_answer")


def memory_of(folder):
    return "".join(
        path.read_text() for name in ("USER", "MEMORY") for path in folder.glob(f".localc/{name}.md")
    )


def test_it_answers_from_a_live_table_changes_it_and_follows_the_projects_rule(folder):
    (folder / "AGENTS.md").write_text("A long visit is one of more than 270 minutes.")
    with Kernel(folder) as kernel:
        kernel.run(TABLE)
        assert "15550" in answer(kernel, "How many minutes did the east clinic have in total?").replace(
            ",", ""
        )
        assert "36" in answer(kernel, "How many long visits are there?")
        answer(kernel, "Add a column hours, with the minutes divided by 60.")
        assert kernel.value("visits.hours.tolist()") == [minutes / 60 for minutes in range(7, 307)]


def test_the_weekly_report_is_right_for_each_weeks_data(folder):
    copy_sample(folder)
    source = folder / "data/orders.csv"
    orders = pd.read_csv(source, parse_dates=["date"])
    weeks = orders.date.dt.isocalendar().week
    with Kernel(folder) as kernel:
        for cell, week, last_week in [
            ("$weekly-report --auto", weeks.max() - 1, weeks.max() - 1),
            ("$weekly-report --auto", weeks.max(), weeks.max()),
            ("$weekly-report --auto for week 10", 10, weeks.max()),
        ]:
            orders[weeks <= last_week].to_csv(source, index=False)
            run = kernel.run(cell, cell_id="report")
            print(run.text)
            report = docx.Document(folder / "outputs/weekly-report.docx")
            cells = [cell.text for table in report.tables for row in table.rows for cell in row.cells]
            net = f"{orders.amount[weeks == week].sum():,.2f}"
            assert run.ok and f"${net}" in cells and len(report.inline_shapes) == 1
            assert f"net revenue ${net}" in run.text


def test_it_remembers_for_this_project_until_told_to_forget(folder, tmp_path):
    question = "--new Which currency do we report in?"
    with Kernel(folder) as kernel:
        answer(kernel, "remember that we report in euros")
    assert "euros" in memory_of(folder)

    (other := tmp_path / "other").mkdir()
    with Kernel(other) as kernel:
        assert "euro" not in answer(kernel, question).lower()

    with Kernel(folder) as kernel:
        assert "euro" in answer(kernel, question).lower()
        answer(kernel, "forget that")
    assert "euros" not in memory_of(folder)


def test_a_rule_from_the_first_message_holds_after_compaction(folder):
    rule = "In this conversation, a long visit is one of more than 270 minutes."
    with Kernel(folder) as kernel:
        kernel.run(TABLE)
        for message in (
            f"{rule} How many clinics are there?",
            "Print the first 30 rows.",
            "What is the top fee?",
        ):
            answer(kernel, message)
        assert "compacted" in kernel.run("%agent /compact").text
        assert "How many clinics are there?\n\n[assistant]" not in kernel.run("%agent /context").text
        assert "36" in answer(kernel, "How many long visits are there?")
