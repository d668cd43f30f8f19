import re

import pandas as pd
import pytest
from PIL import Image

from localcode_jupyter.errors import ToolError
from localcode_jupyter.kit import draw_chart


def test_a_bar_chart_sums_labels_and_saves(orders, folder, capsys):
    draw_chart(orders, "bar", "channel", "amount")
    assert Image.open(folder / "outputs/sum-of-amount-by-channel.png").size == (1200, 675)
    assert f"shop = {orders.amount[orders.channel == 'shop'].sum():,.2f}" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"kind": "bar", "x": "type"}, "Count of rows: sale = 427; refund = 26"),
        ({"kind": "bar", "x": "product", "y": "amount", "by": "channel", "how": "mean"}, "Mean of amount is"),
        ({"kind": "line", "x": "date", "y": "amount", "by": "type"}, "highest at 2026-"),
        ({"kind": "scatter", "x": "quantity", "y": "amount", "by": "channel"}, "453 points"),
        ({"kind": "histogram", "x": "amount", "by": "type"}, "453 values from -649 to 649"),
        ({"kind": "box", "x": "channel", "y": "quantity"}, "Median of quantity: shop = 1"),
    ],
)
def test_each_kind(orders, folder, capsys, arguments, words):
    draw_chart(orders, **arguments, save_as="chart.svg")
    assert words in capsys.readouterr().out
    assert f"<!-- {arguments['x']} -->" in (folder / "chart.svg").read_text()


def test_a_grouped_series_needs_no_columns_named(orders, capsys):
    draw_chart(orders.groupby("type").quantity.max())
    assert "quantity: sale = 20" in capsys.readouterr().out


def test_names_on_a_line_keep_the_tables_order(folder):
    table = pd.DataFrame({"month": ["Jan", "Feb", "Apr"], "n": [1, 2, 3], "shop": ["b", "a", "b"]})
    draw_chart(table, "line", "month", "n", by="shop", save_as="chart.svg")
    assert re.findall("<!-- (Jan|Feb|Apr) -->", (folder / "chart.svg").read_text()) == ["Jan", "Feb", "Apr"]


def test_gaps_and_prices_in_labels_are_kept(folder, capsys):
    table = pd.DataFrame({"band": ["$5 to $9", None, "x"], "n": [1, 2, None]})
    draw_chart(table, x="band", y="n", save_as="chart.svg")
    assert "n: (missing) = 2; $5 to $9 = 1." in capsys.readouterr().out
    assert "<!-- $5 to $9 -->" in (folder / "chart.svg").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": "Product"}, "no column 'Product'. There are: product"),
        ({"x": "type", "y": "product"}, "product does not hold numbers"),
        ({"kind": "pie"}, "There are: .*bar"),
        ({"x": "order_id"}, "too many for bars"),
        ({"x": "type", "save_as": "orders.csv"}, "End its name with"),
    ],
)
def test_bad_arguments_are_named(orders, arguments, message):
    with pytest.raises(ToolError, match=message):
        draw_chart(orders, **arguments)
