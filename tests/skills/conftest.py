import pandas as pd
import pytest

from tests.support.sample import SAMPLE


@pytest.fixture(autouse=True)
def in_project(folder, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setenv("LOCALCODE_PROJECT", str(folder))


@pytest.fixture
def orders():
    return pd.read_csv(SAMPLE / "data/orders.csv")
