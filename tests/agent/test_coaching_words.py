"""What is read from a request's words, against a table."""

import pandas as pd
import pytest

from localcode_jupyter.agent.coaching.conditions import condition_in, sole_condition_in
from localcode_jupyter.agent.coaching.formulas import extreme_in, few_rows_in, grouped_in, merge_in
from localcode_jupyter.agent.coaching.mentions import Mentions
from localcode_jupyter.kernel.tables import read_table

TOWNS = ["Many", "Bath", "New Deer", *(f"Town {letter}" for letter in "BCDEFGH")]
HOMES = read_table(
    "homes",
    pd.DataFrame(
        {
            "town": TOWNS,
            "style": ["flat", "villa"] * 5,
            "rooms": range(10),
            "total_rent": 1.5,
            "floorArea_m2": 2.5,
            "temp_min": 0.5,
            "temp_max": 9.5,
            "password": "Swordfish",
        }
    ),
)


@pytest.mark.parametrize(
    ("request_", "columns"),
    [
        ("mean floor area", ["floorArea_m2"]),
        ("lowest minimum temperature", ["temp_min"]),
        ("mean temperature", []),
        ("maximum number of rooms", ["rooms"]),
        ("save it as rooms.csv", []),
    ],
)
def test_a_column_is_named_whole_or_in_a_way_that_fits_no_other(request_, columns):
    assert [column.name for column in Mentions(request_, HOMES).columns] == columns


@pytest.mark.parametrize(
    ("request_", "condition"),
    [
        ("How many are in Bath?", "homes['town'] == 'Bath'"),
        ("how many villas in new deer", "(homes['style'] == 'villa') & (homes['town'] == 'New Deer')"),
        ("How many have a bath?", ""),
        ("Many thanks. Count Swordfish", ""),
        ("Count those with at least three rooms", "homes['rooms'] >= 3"),
        ("Count those with a total rent above $1,200.50", "homes['total_rent'] > 1200.50"),
        ("Where is the minimum temperature below zero?", "homes['temp_min'] < 0"),
        ("Count the two-room ones", "homes['rooms'] == 2"),
        ("Count flats with a total rent over 2 million", "(homes['style'] == 'flat') & (...)"),
        ("Count those that are not flats", ""),
        ("Count flats and villas", ""),
    ],
)
def test_a_condition_is_spelt_out_only_where_it_is_sure(request_, condition):
    assert condition_in(Mentions(request_, HOMES), in_full=True) == condition


@pytest.mark.parametrize(
    ("formula", "request_", "code"),
    [
        (
            extreme_in,
            "Which town has the lowest total rent?",
            "homes.set_index('town')['total_rent'].idxmin()",
        ),
        (
            extreme_in,
            "Which style has the highest mean rooms?",
            "homes.groupby('style')['rooms'].mean().idxmax()",
        ),
        (extreme_in, "Name the town with the most rooms", "homes.set_index('town')['rooms'].idxmax()"),
        (extreme_in, "Show me the row with the most rooms", ""),
        (extreme_in, "Which style is most common?", "homes['style'].value_counts().idxmax()"),
        (extreme_in, "Which style has the most rooms?", ""),
        (extreme_in, "Which town has the most homes?", "homes['town'].value_counts().idxmax()"),
        (extreme_in, "Which town other than Bath has the most rooms?", ""),
        (
            grouped_in,
            "Plot the median floor area by style",
            "homes.groupby('style')['floorArea_m2'].median()",
        ),
        (few_rows_in, "Top five villas by rooms", "homes[homes['style'] == 'villa'].nlargest(5, 'rooms')"),
        (few_rows_in, "List the 2 with the fewest rooms", "homes.nsmallest(2, 'rooms')"),
        (sole_condition_in, "What share of them are flats?", "homes['style'] == 'flat'"),
        (sole_condition_in, "What share of the flats are in Bath?", ""),
    ],
)
def test_a_formula_is_given_only_where_each_part_is_named(formula, request_, code):
    assert formula(Mentions(request_, HOMES)) == code


def test_tables_are_merged_on_the_columns_that_hold_the_same_values():
    taxes = read_table("taxes", pd.DataFrame({"kind": ["villa", "flat"], "rate": [1, 2]}))
    merge = merge_in("Add the rate to homes", HOMES, [HOMES, taxes])
    assert merge == "homes.merge(taxes, left_on='style', right_on='kind')"


def test_a_column_may_share_its_tables_name():
    heat = read_table("heat", pd.DataFrame({"year": [2020, 2021], "heat": [1.5, 2.5], "wind": [3.5, 0.5]}))
    for request, column in [
        ("What year did heat peak?", "heat"),
        ("Which year in heat had most wind?", "wind"),
    ]:
        assert extreme_in(Mentions(request, heat)) == f"heat.set_index('year')['{column}'].idxmax()"
