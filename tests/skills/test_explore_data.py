import numpy as np
import pandas as pd
import pytest

from localcode_jupyter.kit import profile_table


def test_the_sample(orders, capsys):
    profile_table(orders)
    text = capsys.readouterr().out
    assert text.startswith("453 rows, 7 columns.")
    assert "2 different, most often 'sale' (427), 'refund' (26)" in text
    assert "date holds dates as text" in text


@pytest.mark.parametrize(
    ("values", "problem"),
    [
        ([1, None, 3, 4], "x is missing in 1 of 4 rows"),
        ([1, 2, 3, 4, 5, 900], "far from the rest: 1, such as 900"),
        ([1, 2, np.inf], "x is infinite in 1 rows"),
        (["$1,200", "35", "n/a"], "x holds numbers as text"),
        (["a", "b", "N/A"], "'N/A' for a missing value: 1 rows"),
        (["Web", "web ", "shop"], "such as 'Web' and 'web '"),
        ([1, "a", 2], "mixes types: int, str"),
        ([[1], [1], [2]], "duplicate rows: 1"),
        (pd.Categorical(["a", "a"], ["a", "b"]), "x has one value only"),
        (pd.array([None, None], "Int64"), "x is missing in 2 of 2 rows"),
        (pd.to_datetime(["2026-03-16", "2026-03-18"]), "2026-03-16 to 2026-03-18\nNo problems found."),
        ([True, False], "No problems found."),
        ([], "0 rows"),
    ],
)
def test_each_problem(capsys, values, problem):
    profile_table(pd.DataFrame({"x": values}))
    assert problem in capsys.readouterr().out


def test_a_wide_table_with_repeated_names_stays_short(capsys):
    profile_table(pd.DataFrame(np.eye(300), columns=["x"] * 300))
    text = capsys.readouterr().out
    assert "several columns are named x" in text
    assert len(text) < 4000
