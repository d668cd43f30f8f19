import datetime

import numpy as np
import pandas as pd
import pytest

from localcode_jupyter.kernel.names import names_used
from localcode_jupyter.kernel.summaries import summarize
from localcode_jupyter.masking import MASK


def test_a_table_shows_its_columns_their_kinds_and_some_values():
    table = pd.DataFrame(
        {
            "region": pd.Series(["North", "South"] * 600, dtype=object),
            "amount": [1.5, None, 3.0] * 400,
            "day": pd.date_range("2026-01-01", periods=1200).astype("datetime64[ns]"),
            "password": "hunter2",
        }
    )
    assert summarize("df", table).splitlines()[:4] == [
        "df: pandas DataFrame, 1,200 rows x 4 columns",
        "  'region' (object): 'North', 'South'",
        "  'amount' (float64): 1.5, 3.0, … (some missing)",
        "  'day' (datetime64[ns]): 2026-01-01, 2026-01-02, …",
    ]
    assert "hunter2" not in summarize("df", table)


def test_wide_tables_and_duplicate_or_nested_labels():
    assert len(summarize("df", pd.DataFrame(np.zeros((3, 1700))))) < 2000
    assert summarize("df", pd.DataFrame([[1, 2]], columns=["a", "a"])).count("'a' (int64)") == 2
    grouped = pd.DataFrame({"k": ["x"], "v": [1]}).groupby("k").agg(["sum", "max"])
    assert "indexed by 'k'" in summarize("df", grouped) and "('v', 'sum') (int64): 1" in summarize(
        "df", grouped
    )
    assert "0 rows x 1 columns" in summarize("df", pd.DataFrame({"a": []}))


class Touchy:
    def _refuse(self, *_):
        pytest.fail("the value's own code was run")

    __repr__ = __str__ = __len__ = __iter__ = __getattr__ = __bool__ = _refuse


class TouchyList(list):
    __iter__ = __len__ = __repr__ = Touchy._refuse


def test_no_code_of_a_value_is_run():
    generator = (n for n in range(3))
    values = [
        Touchy(),
        [Touchy()],
        {Touchy(): Touchy()},
        TouchyList(),
        pd.DataFrame({"a": [object()]}),
        generator,
    ]
    assert all(summarize("x", value).startswith("x: ") for value in values)
    assert list(generator) == [0, 1, 2]


@pytest.mark.parametrize(
    ("value", "summary"),
    [
        (0.1 + 0.2, "float = 0.3"),
        (np.int64(5), "numpy int64 = 5"),
        (datetime.date(2026, 1, 2), "datetime date = 2026-01-02"),
        (list(range(10**6)), "list of 1,000,000 = [0, 1, 2, 3, 4, …]"),
        ({"b", "a"}, "set of 2 = {'a', 'b'}"),
        ({"api_key": "abc", "n": 1}, f"dict of 2 = {{'api_key': {MASK}, 'n': 1}}"),
        (np.eye(2, dtype="int8"), "numpy array of int8, shape (2, 2): 1, 0, 0, 1"),
        (lambda rate, years=1: 0, "function(rate, years)"),
        ([10**5000], "list of 1 = [<int>]"),
    ],
    ids=range(9),
)
def test_ordinary_values(value, summary):
    assert summarize("x", value) == f"x: {summary}"


def test_a_value_that_holds_itself_and_a_cut_that_would_split_a_secret():
    loop = []
    loop.append(loop)
    assert summarize("x", loop) == "x: list of 1 = [[[…]]]"
    assert "sssss" not in summarize("x", ["postgresql://analyst:" + "s" * 60 + "@db/sales"])


@pytest.mark.parametrize(
    ("code", "inputs", "assigned"),
    [
        ("total = df.a.sum(); print(total)", {"df", "print"}, {"total"}),
        ("df = df.dropna()", {"df"}, {"df"}),
        ("n += 1", {"n"}, {"n"}),
        ("[x for x in xs]", {"xs"}, set()),
        ("for row in rows:\n    last = row", {"rows"}, {"row", "last"}),
        ("import numpy as np\ndef f(a):\n    b = a * rate\n    return np.abs(b)", {"rate"}, {"np", "f"}),
    ],
)
def test_names_that_code_uses(code, inputs, assigned):
    used = names_used(code)
    assert (used.inputs, used.assigned) == (inputs, assigned)
