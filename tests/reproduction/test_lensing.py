import csv

import pytest

import xsieve as xs
from tests.thinning.samples import resonances
from xsieve.reproduction import lensing

TOTALS = {nuclide: resonances(300 + number, seed=number) for number, nuclide in enumerate(lensing.NUCLEI)}


def rows(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def test_table_1(tmp_path):
    (path,) = lensing.table_1(tmp_path, replicates=100, samples=100)
    table = {(row["method"], row["quantity"]): row for row in rows(path)}
    assert float(table["percentile", "chow_p"]["from_published_f"]) == pytest.approx(1.02**-6)
    for method in ("kde", "kde-sigma"):
        assert float(table[method, "chow_p"]["ours"]) > 0.1
        for row in (table[method, "slope"], table[method, "intercept"]):
            for column in ("published", "ours"):
                difference = float(row[column]) - float(row["mean_of_samples"])
                assert abs(difference) < 2 * float(row["spread_of_samples"])


def test_table_2(tmp_path):
    table = {(row["method"], row["nuclide"]): row for row in rows(*lensing.table_2(tmp_path, TOTALS))}
    assert len(table) == 16
    assert float(table["classical", "Nd-150"]["published_s"]) == 9
    assert float(table["kde", "Sm-144"]["relative_bias"]) == xs.thin(TOTALS["Sm-144"], "kde").bias.mean


def test_figure_2(tmp_path):
    table, picture = lensing.figure_2(tmp_path, replicates=50)
    assert len(rows(table)) == 3 * 2 * 8
    assert picture.read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(("figure", "nuclide"), [(lensing.figure_3, "Sm-144"), (lensing.figure_4, "Nd-143")])
def test_figures_of_the_nuclei(tmp_path, figure, nuclide):
    table, picture = figure(tmp_path, TOTALS, replicates=10)
    mine = [row for row in rows(table) if (row["nuclide"], row["method"]) == (nuclide, "kde")]
    values = [float(row["value_b"]) for row in mine if row["dataset"] != "bootstrap"]
    assert values == xs.thin(TOTALS[nuclide], "kde").value.tolist()
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_a_missing_nuclide(tmp_path):
    with pytest.raises(xs.InputError, match="Nd-143"):
        lensing.figure_4(tmp_path, {})
