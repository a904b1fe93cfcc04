from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(autouse=True)
def beside_the_module(monkeypatch):
    monkeypatch.chdir(Path(__file__).parent)


@pytest.fixture(scope="session")
def frame():
    from own.own_code import people

    rows = people(4000, np.random.default_rng(1))
    return rows.assign(part=np.where(np.arange(len(rows)) % 4 == 0, "Test", "train"))
