"""Tables as people save them give the clean table's numbers, or a message that names the cause."""

import gzip

import numpy as np
import pytest

from latentjets import InputError, read_jets

CLEAN = "mass,tau2,tau3,weight\n171.5,0.2,0.1,1\n150.25,0.4,0.3,-2\n"
FORMS = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " "),
    "aligned": "  mass  tau2 tau3 weight\n 171.5   0.2  0.1      1\n150.25   0.4  0.3     -2\n",
    "padded": CLEAN.replace(",", " , "),
    "title": "Jets of run 7, mass in GeV\n\n" + CLEAN,
    "comment": "# made by hand\n# " + CLEAN,
    "case and units": CLEAN.replace("mass", "Mass [GeV]").replace("tau", "TAU_"),
    "blank rows": CLEAN.replace("1\n150", "1\n\n,,,\n150") + "\n\n",
    "quoted": "\n".join(",".join(f'"{c}"' for c in row.split(",")) for row in CLEAN.split()),
    "index": "\n".join(f"{i},{row}" for i, row in zip(("", 0, 1), CLEAN.split(), strict=True)),
    "row of units": CLEAN.replace("t\n", "t\nMeV,,,\n")
    .replace("171.5", "171500")
    .replace("150.25", "150250"),
    "unit in the name": CLEAN.replace("mass", "mass_TeV")
    .replace("171.5", "0.1715")
    .replace("150.25", "0.15025"),
    "commented rows": "id," + CLEAN.replace("\n1", "\n# 7,1,1,1,1\n8,1"),
    "typeset minus": CLEAN.replace("-", "−"),
}


def read(text, tmp_path, **options):
    (tmp_path / "a.csv").write_bytes(text.encode())
    return read_jets(tmp_path / "a.csv", **options)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_numbers(form, tmp_path):
    found = read(FORMS[form], tmp_path)[["mass", "tau32", "weight"]]
    np.testing.assert_allclose(found, [[171.5, 0.5, 1], [150.25, 0.75, -2]])


def test_compressed_text(tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    assert read_jets(tmp_path / "a.csv.gz")["mass"].tolist() == [171.5, 150.25]


def test_empty_cells_keep_their_rows(tmp_path):
    found = read(CLEAN + "160,,0.1,1\nNA,0.2,0.1,1\n", tmp_path)
    assert found["tau32"].isna().tolist() == [False, False, True, False]
    assert found["mass"].isna().tolist() == [False, False, False, True]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "160,0.2", "does not match the header"),
        (CLEAN + "oops,0.2,0.1,1\n", "'oops' in data row 3"),
        (CLEAN.replace("weight", "Mass"), "could each be the mass"),
        (CLEAN.replace("mass", "mj"), "Name the jet mass"),
        (CLEAN.replace("171.5", "171500").replace("150.25", "150250"), "MeV"),
        ("mass;tau32\n171,5;0,5\n1.234;0,6\n", "decimal mark"),
        ("mass,tau32\n", "no rows"),
        ("mass,tau32,event\n171.5,0.5,1.001\n", "whole numbers"),
        ('<LesHouchesEvents version="3.0">\n', "Les Houches"),
        ('{"mass": [171.5]}', "JSON"),
        ("Dear all, the jets are ready.\nRegards, a colleague\n", "no table"),
    ],
)
def test_ambiguous_tables_name_the_cause(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(text, tmp_path)


def test_a_row_of_dashes_below_the_header_is_no_jet(tmp_path):
    assert read("mass,tau32\n-,-\n171.5,0.5\n", tmp_path)["mass"].tolist() == [171.5]


def test_files_with_and_without_weights_are_not_mixed(tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN)
    (tmp_path / "b.csv").write_text(CLEAN.replace("weight", "other"))
    files = sorted(tmp_path.iterdir())
    with pytest.raises(InputError, match="no weights"):
        read_jets(files)
    assert len(read_jets(files, columns={"weight": "none"})) == 4
