import tempfile
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_notebook

BODY = """
assert p < 1, "p is too large"
import pandas as pd
from latentjets.sweep import record
record(pd.DataFrame({"p": [p], "twice": [2 * p]}))
"""


def write_chapter(body=BODY):
    cells = [new_code_cell("p = 0.5", metadata={"tags": ["parameters"]}), new_code_cell(body)]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), "chapter.ipynb")


pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning")


def test_a_sweep_writes_one_row_a_value_whatever_the_scratch_folder(run, monkeypatch):
    (long := Path("long" * 40).absolute()).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(long))
    write_chapter()
    assert run("sweep", "chapter.ipynb", "--param", "p=0.1, 0.3").error is None
    assert pd.read_csv("tables/chapter.csv").to_numpy().tolist() == [[0.1, 0.2], [0.3, 0.6]]


@pytest.mark.parametrize(
    ("body", "param", "message"),
    [
        (BODY, "p=0.1,2", "p is too large"),
        (BODY, "q=0.1", "no parameter 'q'"),
        (BODY, "p=0.1,", "NAME=VALUE"),
        ("p = 0.5" + BODY, "p=0.1", "did not record"),
    ],
)
def test_a_failed_sweep_keeps_the_old_table(body, param, message, run):
    write_chapter(body)
    old = Path("tables/chapter.csv")
    old.parent.mkdir()
    old.write_text("old")
    assert message in run("sweep", "chapter.ipynb", "--param", param).error
    assert old.read_text() == "old"
