"""Fixtures for the tests of the Python package."""

import json

import ferry
import pytest


@pytest.fixture
def sim():
    return ferry.Context("sim")


@pytest.fixture
def regions(tmp_path):
    """Turns the tags on, and gives the rows so far by their paths."""

    def rows():
        ferry.save_profile(tmp_path / "now.json")
        return {
            "/".join(row["path"]): row for row in json.loads((tmp_path / "now.json").read_text())["regions"]
        }

    ferry.enable_tags("app, timed")
    ferry.reset_profile()
    yield rows
    ferry.enable_tags("")
