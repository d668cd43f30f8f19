"""A model with no tool syntax, scripted to make the slips that small ones make."""

import json

import pytest

from localcode_jupyter.agent.ask import Ask
from localcode_jupyter.agent.coaching.openings import opening_for, opening_from
from localcode_jupyter.agent.commands import run_command
from localcode_jupyter.events import Aside
from localcode_jupyter.tools.notebook import Cell
from tests.support.open_notebook import OpenNotebook
from tests.support.projects import put_skill
from tests.support.session import new_session
from tests.support.waiting import wait_for

TABLE = """
import pandas as pd
sales = pd.DataFrame({
    'Day': ['2024-03-01', '2024-04-02', '2025-03-03'],
    'Region': ['north', 'south', 'south'],
    'Units': [2, 2, 3],
    'Amount': [10.5, 20.25, 12.0],
})
"""


@pytest.fixture(autouse=True)
def _small_model(service, shell):
    service.knows_tools = False
    shell.run_cell(TABLE)


def block(code):
    return f"```python\n{code}\n```"


def send(session, text):
    return session.send(Ask(text, auto=True))


def code_run(session):
    return [call.parsed_arguments.get("code") for call in session.last_turn.calls]


def test_a_block_runs_and_the_fixed_prompt_stays_under_6000_characters(session, service):
    service.say(block("print(sales['Amount'].sum())") + "\nThe output is 99.", "It is 42.75.")
    assert send(session, "What is the total amount?") == "It is 42.75."
    assert service.last("user") == "Output:\n42.75" and "tools" not in service.requests[0]
    assert sum(len(message["content"]) for message in service.requests[0]["messages"][:-1]) <= 6000


@pytest.mark.parametrize(
    "slip",
    [
        "sales = sales[sales['Amount'] > 11]",
        "sales['Amount'] = sales.groupby('Region')['Amount'].transform('sum')",
        "sales.loc[0, 'Amount'] += 1",
        "sales.drop(0, inplace=True)",
        "del sales['Units']",
        "sales.pop('Units')",
    ],
)
@pytest.mark.parametrize("request_", ["What is the top amount?", "Plot the amounts", "Save a few as few.csv"])
def test_a_request_that_only_looks_never_changes_the_table(session, service, shell, slip, request_):
    before = shell.user_ns["sales"].copy()
    service.say(block(f"{slip}\nprint(sales.to_csv())  # Amount"), "There.")
    send(session, request_)
    assert shell.user_ns["sales"].equals(before)
    assert before.to_csv() not in service.last("user") + "\n" and "Day,Region" in service.last("user")


@pytest.mark.parametrize(
    "request_",
    [
        "Keep the large sales",
        "Create a total column",
        "Can you drop the small ones?",
        "Kleine Umsätze entfernen",
    ],
)
def test_a_request_for_a_change_makes_it(session, service, shell, request_):
    service.say(block("sales = sales[sales['Amount'] > 11]"), "Done.")
    send(session, request_)
    assert len(shell.user_ns["sales"]) == 2


def test_a_change_that_went_to_a_copy_is_not_claimed(session, service):
    service.say(block("sales['Amount'] -= sales['Amount'].mean()"), "I took it off.")
    assert "`sales` is unchanged" in send(session, "Take the mean off the amounts")


def test_right_code_that_removes_rows_by_a_bound_is_not_turned_round(session, service, shell):
    service.say(block("sales = sales[sales['Amount'] <= 11]"), "Removed.")
    assert send(session, "Remove the rows with an amount over 11") == "Removed."
    assert shell.user_ns["sales"].Amount.tolist() == [10.5] and len(service.requests) == 2


def test_a_result_that_was_never_assigned_is_not_claimed(session, service):
    service.say(*[block("sales.sort_values('Amount')")] * 2, "I sorted it.")
    assert send(session, "Sort by amount") == "The result is shown above, but no variable was changed."


def test_a_cell_that_stayed_as_it_was_is_not_said_to_be_edited(session, service):
    session.notebook = OpenNotebook(["x = 1"])
    service.say(*[block("x = 1")] * 2, "The cell was modified.")
    assert "did not change the cell" in send(session, "In this cell, swap it for two")


def test_a_name_from_the_summary_is_not_given_as_the_answer(session, service, shell):
    shell.run_cell("towns = pd.DataFrame({'town': [f'Town {n}' for n in 'ABCDEFGHIJ'], 'size': range(10)})")
    service.say(block("print(towns['size'].sum())"))
    service.otherwise = "Town A has 45."
    assert send(session, "What is the total size?").startswith("The last step gave")


@pytest.mark.parametrize(
    ("request_", "failing", "start"),
    [
        (
            "What is the amount in the north?",
            "sales['north'][7]",
            "print(sales[sales['Region'] == 'north']['Amount']",
        ),
        ("Scatter the amounts", "import bokeh", "import matplotlib.pyplot as plt\n\nplt."),
        ("Double the amounts", "1 / 0", ""),
    ],
)
def test_after_an_error_the_next_try_is_led_elsewhere(session, service, request_, failing, start):
    service.otherwise = block(failing)
    send(session, request_)
    assert opening_for(session.scope()) == f"```python\n{start}"


def test_a_second_try_is_begun_with_a_tip_only_if_that_is_a_whole_line(session, service):
    service.say("Hello.")
    send(session, "How many regions?")
    line = "sales['Region'].nunique()"
    assert opening_from([f"Use {line}"], session.scope()) == f"```python\nprint({line})\n"
    assert opening_from(["Use .nunique().", "Use .mean()", "Use sales['Units']."], session.scope()) == ""


def test_a_column_that_is_named_in_the_plural_is_still_what_is_counted(session, service, shell):
    shell.run_cell("sales['City'] = ['Bath', 'Hull', 'Hull']")
    service.say(block("print(sales[sales['Amount'] > 11]['City'].nunique())"), "Just 1.")
    assert send(session, "How many cities sold much?") == "Just 1."


def test_a_year_that_the_code_passed_over_is_named(session, service):
    service.say(*[block("print(sales['Amount'].sum())")] * 2, "In 2024 it was 42.75.")
    assert send(session, "Total amount in 2024?").endswith("the code never uses 2024.")


def test_values_that_cannot_be_converted_are_not_lost(session, service, shell):
    service.otherwise = block("sales['Region'] = pd.to_numeric(sales['Region'], errors='coerce')")
    assert send(session, "Convert the regions").startswith("I could not")
    assert shell.user_ns["sales"].Region.notna().all()


def test_a_column_that_lost_its_values_is_named(session):
    execution = session.namespace.run("sales['Region'] = None", print)
    assert execution.changes == ("sales: 'Region' now starts with only missing values",)


def test_a_value_that_the_answer_garbles_is_quoted_below_it(session, service):
    service.say(block("print(sales['Day'].min())"), "It is in March.")
    assert send(session, "What is the first day?") == "It is in March.\n\n```text\n2024-03-01\n```"


@pytest.mark.parametrize(
    "request_",
    [
        "From now on, keep in mind that we use euros",
        "For future reference, we use euros",
        "Remember we use euros",
        "One thing to remember for later: we use euros",
        "we use euros, so remember that.",
        "we use euros. Save this to memory so I need not repeat it",
    ],
)
def test_what_is_to_be_kept_in_mind_is_saved(session, service, folder, request_):
    service.say("Noted.")
    send(session, request_)
    assert (folder / ".localc/MEMORY.md").read_text().strip() == "we use euros"


def test_a_file_that_was_just_written_is_not_written_again(session, service, folder):
    service.say(block("sales.to_csv('all.csv')"), block("open('all.csv', 'w').close()"), "Saved.")
    assert send(session, "Save it as all.csv") == "Saved." and "north" in (folder / "all.csv").read_text()


def test_an_error_is_not_hidden(session, service):
    service.say(block("sales.x"))
    service.otherwise = block("try:\n    sales.x\nexcept Exception:\n    pass")
    assert send(session, "Tidy it").startswith("I could not") and len(session.last_turn.steps) == 1


def test_a_file_goes_to_the_folder_that_a_rule_names(session, service, folder):
    (folder / "AGENTS.md").write_text(
        "Never change `data/`, which holds each csv file. Save results in `out/`."
    )
    (folder / "out").mkdir()
    service.say(block("sales.to_csv('all.csv')"), block("sales.to_csv('out/all.csv')"), "Saved.")
    send(session, "Save it to a csv file")
    assert code_run(session) == ["sales.to_csv('out/all.csv')"]


def test_the_work_just_done_becomes_a_skills_code(session, service, folder, monkeypatch):
    monkeypatch.setenv("LOCALCODE_PROJECT", str(folder))
    work = 'print("""a\\tb""")'
    making = (
        'from localcode_jupyter.kit import create_skill\ncreate_skill("tabs", "Tabs.", code="""\nCODE\n""")'
    )
    service.say(block(work), "There.", block(making), "Made.")
    send(session, "Greet me")
    send(session, "$skill-creator")
    assert work in (folder / ".agents/skills/tabs/SKILL.md").read_text()


def test_init_is_begun_as_a_write_and_takes_no_skill_that_it_lists(session, service, folder):
    put_skill(folder, "close-books", "Ends the month.", "Lock the ledger.")
    service.say("Hello.")
    run_command(session, "/init")
    assert "Lock the ledger" not in service.last("user")
    assert opening_for(session.scope()) == '```python\ntools.write(path=\'AGENTS.md\', content="""'


def test_the_text_for_a_markdown_cell_goes_into_one(session, service):
    session.notebook = OpenNotebook(["x = 1"])
    service.say("## Sales\nThe south leads.", "Added.")
    send(session, "Add a markdown cell with a summary")
    assert session.notebook.cells()[-1].source == "## Sales\nThe south leads."


def test_a_cell_to_explain_follows_the_request_and_is_not_run(session, service):
    session.notebook = OpenNotebook(["x = 1"])
    service.say(block("x = 1"), "It sets x.")
    assert send(session, "Explain this cell") == "It sets x." and not session.last_turn.steps
    assert service.requests[0]["messages"][-1]["content"].endswith("Explain this cell\nThat cell is:\nx = 1")


@pytest.mark.parametrize(("request_", "rows"), [("Total the amounts", 3), ("Reload the sales", 1)])
def test_a_table_is_read_again_only_when_asked(session, service, shell, folder, request_, rows):
    (folder / "old.csv").write_text("Amount\n1\n")
    service.otherwise = block("sales = pd.read_csv('old.csv')")
    send(session, request_)
    assert len(shell.user_ns["sales"]) == rows


@pytest.mark.parametrize(("blocks", "steps"), [(["print(1)"], 1), (["print(1)", "print(2)"], 2)])
def test_a_skill_of_one_step_ends_with_it(session, service, folder, blocks, steps):
    put_skill(folder, "count", "Counts.", "\n".join(f"Run:\n{block(code)}" for code in blocks))
    service.say(block("print(1)"), block("print(2)"), "Counted.")
    assert send(session, "$count") == "Counted." and len(session.last_turn.steps) == steps


def test_made_up_data_never_replaces_a_table(session, service, shell):
    service.otherwise = block("sales = pd.DataFrame({'Amount': [1]})")
    assert send(session, "Add a tax column").startswith("I could not")
    assert len(shell.user_ns["sales"]) == 3 and not session.last_turn.steps
    assert service.last("user").endswith("Do not create it.")


@pytest.mark.parametrize(
    ("request_", "written", "run"),
    [
        (
            "Median?",
            "print(np.median(sales['amount']))",
            "import numpy as np\nprint(np.median(sales['Amount']))",
        ),
        (
            "Northern sum?",
            "print(sales['north'].Amount.sum())",
            "print(sales[sales['Region'] == 'north'].Amount.sum())",
        ),
        (
            "When was it best?",
            "print(sales['Amount'].idxmax())",
            "print(sales.loc[sales['Amount'].idxmax(), 'Day'])",
        ),
        (
            "What did the north take?",
            "print(sales[sales['Region'] == 'north']['Amount'])",
            "print(sales[sales['Region'] == 'north']['Amount'].squeeze())",
        ),
        ("I need the running total, as so_far", *["sales['so_far'] = sales['Amount'].cumsum()"] * 2),
        (
            "How many have an amount over 11?",
            "print(len(sales[(sales['Amount'] > 11) & (sales['Region'] == 'north')]))",
            "print(len(sales[(sales['Amount'] > 11)]))",
        ),
        (
            "How many Arctic ones have an amount over 11?",
            *["print(len(sales[(sales['Amount'] > 11) & (sales['Region'] == 'north')]))"] * 2,
        ),
        (
            "Fill the units",
            "sales['Units'].fillna(0, inplace=True)",
            "sales['Units'] = sales['Units'].fillna(0)",
        ),
        ("Sort it", "sales.sort_index(inplace=True)", "sales = sales.sort_index()"),
        (
            "All in all, when was it best?",
            "print(sales['Amount'].max())",
            "print(sales.loc[sales['Amount'].idxmax(), 'Day'])",
        ),
        ("Share?", "print(sales['Units'] > 2).mean() * 100", "print((sales['Units'] > 2).mean() * 100)"),
        ("Add tax_due", "sales['Tax_Due'] = sales['Amount']", "sales['tax_due'] = sales['Amount']"),
        (
            "Last year?",
            "print(sales['Day'].dt.year.max())",
            "print(pd.to_datetime(sales['Day']).dt.year.max())",
        ),
        ("Southern rows?", "print(sum(trips['Day'] == 'south'))", "print(sum(sales['Region'] == 'south'))"),
        (
            "Which is least common?",
            "print(sales.Region.value_counts().min())",
            "print(sales.Region.value_counts().idxmin())",
        ),
        (
            "How many are large?",
            "print(sales[sales['Amount'] > 11]['Region'].nunique())",
            "print(sales[sales['Amount'] > 11].shape[0])",
        ),
        (
            "How many regions sold much?",
            "print(sales[sales['Amount'] > 11]['Region'].nunique())",
            "print(sales[sales['Amount'] > 11]['Region'].nunique())",
        ),
    ],
)
def test_slips_with_one_cure_are_mended(session, service, request_, written, run):
    service.say(block(written), "There.")
    send(session, request_)
    assert code_run(session) == [run] and not session.last_turn.steps[0][1].is_error


@pytest.mark.parametrize(
    ("request_", "first", "second"),
    [
        (
            "Total above 11?",
            "print(sales['Amount'].sum())",
            "print(sales['Amount'][sales['Amount'] > 11].sum())",
        ),
        ("Rows in the south?", "print(len(sales))", "print(sum(sales['Region'] == 'south'))"),
        ("Total units?", "print(len(sales['Units']))", "print(sales['Units'].sum())"),
        ("Rows with units under three?", "print(len(sales['Units']))", "print(sum(sales['Units'] < 3))"),
        ("How many sales are there?", "print(sales['Amount'].sum())", "print(len(sales))"),
        ("Export it to all.csv", "print(sales)", "sales.to_csv('all.csv')"),
        (
            "Total units there?",
            "print(sales[sales['Region'] == 'east'].Units.sum())",
            "print(sales.Units.sum())",
        ),
        ("How many regions?", "print(len(sales['Region']))", "print(sales['Region'].nunique())"),
        (
            "We don't need amounts over 11, so get rid of them",
            "sales = sales[sales['Amount'] > 11]",
            "sales = sales[~(sales['Amount'] > 11)]",
        ),
        ("Sort by amount", "sales.sort_values('Amount')", "sales = sales.sort_values('Amount')"),
    ],
)
def test_code_that_ignores_part_of_the_request_gives_way_only_to_better(
    session, service, request_, first, second
):
    service.say(block(first), block(second), "There.", block(first), "Sorry.", "There.")
    send(session, request_)
    assert code_run(session) == [second]
    send(session, request_)
    assert code_run(session) == [first]


@pytest.mark.parametrize(
    "claim",
    [
        "It is 77.",
        "It is 4275.",
        "It is 10.5.",
        "I saved it to total.csv.",
        "The north had 42.75.",
        "I've saved it to memory.",
    ],
)
def test_an_answer_that_no_code_supports_is_replaced_by_the_output(session, service, claim):
    service.say(block("print(sales['Amount'].sum())"))
    service.otherwise = claim
    assert send(session, "What is the total?") == "The last step gave:\n\n```text\n42.75\n```"
    assert claim not in json.dumps(service.requests[-1]["messages"])


@pytest.mark.parametrize("failing", ["1 / 0", "!exit 3"])
def test_success_is_not_claimed_after_an_error(session, service, failing):
    service.say(block(failing))
    service.otherwise = "All done."
    assert send(session, "Do the sum").startswith("I could not do this.")


def test_a_deed_is_not_claimed_with_no_step_but_talk_is_free(session, service):
    service.say("I have added it.", block("sales['tax'] = 0"), "Added.", "You are welcome.")
    assert send(session, "Add a tax") == "Added."
    assert send(session, "Thanks") == "You are welcome."


def test_a_printed_series_is_read_for_the_model(session, service):
    grouped = block("print(sales.groupby('Region')['Amount'].sum())")
    service.say(grouped, "The north.", "The south.", grouped, "They are as shown.")
    assert send(session, "Which region has the highest total?") == "The south."
    assert "south    32.25" in send(session, "What is the total for each region?")


@pytest.mark.parametrize(
    ("request_", "tip"),
    [
        ("Total in 2024?", "Select the rows with sales[pd.to_datetime(sales['Day']).dt.year == 2024]"),
        (
            "Total for the south in March?",
            "Select the rows with sales[(sales['Region'] == 'south') "
            "& (pd.to_datetime(sales['Day']).dt.month == 3)]",
        ),
        (
            "In 2024, what came in?",
            "Select the rows with sales[pd.to_datetime(sales['Day']).dt.year == 2024]",
        ),
        ("Which region had the highest total amount among the 2024 rows?", None),
        ("How many have 2 units?", "Select the rows with sales[sales['Units'] == 2]"),
        ("Total since 2025?", "Select the rows with sales[pd.to_datetime(sales['Day']).dt.year >= 2025]"),
        ("Total not in 2024?", None),
        ("Total for 2024 and 2025?", None),
        ("Total of sales over 2000?", None),
        ("Create a column vat from the amount", "Call the column 'vat'."),
        ("How many bulk orders?", "You know: A bulk order has three units."),
        ("How many units?", None),
        (
            "Which region has the highest total amount?",
            "Use sales.groupby('Region')['Amount'].sum().idxmax()",
        ),
    ],
)
def test_tips_follow_the_request(session, service, folder, request_, tip):
    (folder / "AGENTS.md").write_text("# Orders\n\n- A bulk order has three units. Be polite.")
    service.say("Hello.")
    send(session, request_)
    assert service.last("user").endswith(f"{request_}\n{tip}" if tip else request_)


def test_a_question_for_one_extreme_row_gets_its_code(session, service, shell):
    shell.run_cell(
        "del sales; sky = pd.DataFrame({'date': pd.date_range('2024', periods=9), 'rain': range(9)})"
    )
    service.say("Hello.")
    send(session, "Which day had the least rain?")
    assert service.last("user").endswith("Use sky.set_index('date')['rain'].idxmin()")


def test_a_replayed_turn_is_sent_as_it_was_so_that_the_cache_holds(session, service, shell, folder):
    service.say(block("print(2024, len(sales))"), "3.", "Hello.")
    session.send(Ask("How many in 2024?", auto=True, cell_id="a"))
    restarted = new_session(folder, shell=shell)
    restarted.send(Ask("How many in 2024?", auto=True, cell_id="a"))
    restarted.send(Ask("Hi", cell_id="b"))
    before, after = (request["messages"] for request in service.requests[1:])
    assert after[: len(before)] == before


def test_a_skill_that_the_request_spells_out_is_sent(session, service, folder):
    put_skill(folder, "close-books", "Ends the month.", "Lock the ledger.")
    service.say("Hello.")
    send(session, "Please close the books")
    assert "Lock the ledger." in service.last("user")
    service.say("Hello.")
    send(session, "Which books are close to my desk?")
    assert "Lock the ledger." not in service.last("user")


@pytest.mark.parametrize(
    ("request_", "opening"),
    [
        ("What is the top amount?", "print("),
        ("What is a median?", None),
        ("Plot the amounts", "import matplotlib.pyplot as plt\n\n"),
        (
            "Plot the total amount by region",
            "import matplotlib.pyplot as plt\n\nsales.groupby('Region')['Amount'].sum().plot(kind='",
        ),
        ("Plot the amounts with seaborn", None),
        ("Forget that", 'tools.memory(action="remove", old="'),
        ("$close-books", "!python close.py --month last\n"),
        ("$close-books for May", "!python close.py"),
        (
            "$charts amount by day",
            'from localcode_jupyter.kit import draw_chart\n\ndraw_chart(sales, x="Day", y="Amount',
        ),
        (
            "$charts line of amount as a.png by day",
            "from localcode_jupyter.kit import draw_chart\n\n"
            'draw_chart(sales, x="Day", y="Amount", kind="line", save_as="a.png',
        ),
        (
            "$documents read q1.pdf",
            'from localcode_jupyter.kit import read_document\n\nprint(read_document("q1.pdf',
        ),
    ],
)
def test_a_reply_is_begun_where_it_must_act(session, service, folder, request_, opening):
    put_skill(folder, "close-books", "Ends the month.", "Run:\n```python\n!python close.py --month last\n```")
    service.say("Hello.")
    send(session, request_)
    assert opening_for(session.scope()) == (f"```python\n{opening}" if opening else "")


def test_memory_is_saved_word_for_word_and_stays_out_of_the_notebook(session, service, folder):
    service.say("Noted.", "In euros.", block('tools.memory(action="remove", old="euros")'), "Gone.")
    send(session, "Remember that we report in euros")
    assert (folder / ".localc/MEMORY.md").read_text().strip() == "we report in euros"
    run_command(session, "/new")
    send(session, "How do we report?")
    assert service.last("user").endswith("we report in euros")
    run_command(session, "/context", Ask("", cell_id="a"))
    assert "we report in euros" not in session.user.events[-1].markdown
    send(session, "Forget that")
    assert "euros" not in (folder / ".localc/MEMORY.md").read_text()


def test_a_cell_that_is_quoted_for_a_second_try_keeps_its_secret(session, service):
    session.notebook = OpenNotebook(["address = 'postgres://app:k9Xw41mQz@db/sales'"])
    service.say(block("print(1)"), block("print(1)"), "There.")
    send(session, "Change this cell to use the other database")
    assert "Reply with only this code" in service.requests[1]["messages"][-1]["content"]
    assert "k9Xw41mQz" not in json.dumps(service.requests)


def test_a_failed_removal_is_not_claimed_nor_tried_on_another_entry(session, service, folder):
    service.say("Noted.", block('tools.memory(action="remove", old="last filter")'))
    service.otherwise = "I removed it."
    send(session, "Remember that we report in euros")
    assert send(session, "Forget that filter").startswith("I could not")
    assert opening_for(session.scope()) == "" and "euros" in (folder / ".localc/MEMORY.md").read_text()


def test_the_review_saves_only_what_the_user_said_would_last(session, service, folder):
    facts = ["Our year starts in April.", "Show the mean amount.", "The user prefers metric units."]
    service.say(*["Yes."] * 10, block("\n".join(f'tools.memory("add", content="{fact}")' for fact in facts)))
    for message in ["Well, I prefer metric units", *["Show the mean amount"] * 9]:
        send(session, message)
    wait_for(lambda: "Reviewed" in session.user.shown(Aside)[-1].text)
    assert (folder / ".localc/MEMORY.md").read_text().strip() == facts[-1]


def test_a_figure_is_not_reported_as_a_fault_to_a_model_that_sees_none(session, service):
    service.say(block("display({'image/png': 'AAAA'}, raw=True)"), "There.")
    send(session, "Draw it")
    assert service.last("user") == "Output:\n[a figure was shown]"


@pytest.mark.parametrize(
    ("code", "is_edit"),
    [("top = sales.nlargest(1, 'Amount')\nprint(top.Region)", True), ("top = sales.head(1)", False)],
)
def test_a_block_replaces_the_cell_to_edit_unless_it_is_a_fragment(session, service, shell, code, is_edit):
    source = "top = sales.nlargest(2, 'Amount')\nprint(top.Region)"
    session.notebook = OpenNotebook([source])
    service.say(*[block(code)] * (1 if is_edit else 2), "There.")
    send(session, "Change this cell to take just the best")
    assert session.notebook.cells() == [Cell("c1", "code", code if is_edit else source, 1, selected=True)]
    assert len(shell.user_ns["top"]) == 1


@pytest.mark.parametrize(
    ("code", "hint"),
    [
        ("sales.groupby('Region')['Amont'].sum()", "Write 'Amount' in place of 'Amont'."),
        ("sales.groupby('Region')['Rate'].sum()", "Join first: joined = sales.merge(rates, on='Region')"),
        ("sales['x']", "sales has the columns 'Day', 'Region', 'Units', 'Amount'"),
        ("north = sales.head(1)\nnorth['amount']", "Write 'Amount' in place of 'amount'."),
        ("sales['Amount'] > '11'", "Write the number with no quotes."),
        ("sales.sort('Day')", "Use .sort_values in place of .sort."),
        ("df.head()", "The variables are: rates, sales"),
        ("sales[sales.Units > 1 and sales.Amount > 1]", "Write (a) & (b) in place of `a and b`."),
    ],
)
def test_an_error_comes_with_what_a_person_would_look_up(session, shell, code, hint):
    shell.run_cell("rates = pd.DataFrame({'Region': ['north'], 'Rate': [0.2]})")
    assert session.namespace.run(code, print).hint.endswith(hint)
