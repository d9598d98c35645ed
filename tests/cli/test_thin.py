import csv

import numpy as np
import pytest

import xsieve as xs
from tests.thinning.samples import resonances
from xsieve.simulation.toy import toy_line
from xsieve.thinning import METHODS
from xsieve.writers.tables import write_csv

DATA = resonances(600, datasets=2)


@pytest.fixture
def table(tmp_path):
    write_csv(tmp_path / "points.csv", DATA.to_dict())
    return tmp_path / "points.csv"


def columns(path):
    with path.open() as file:
        return {name: fields for name, *fields in zip(*csv.reader(file), strict=True)}


def numbers(path, name):
    return [float(field) for field in columns(path)[name]]


@pytest.mark.parametrize("method", METHODS)
def test_writes_the_points_their_bias_and_a_figure(cli, table, tmp_path, method):
    run = cli("thin", table, "--method", method, "--bins", 6, "--emin", 0.1, "-o", tmp_path / "out")
    kept = xs.thin(DATA.between(0.1), method, bins=6)
    assert run.status == 0
    assert f"{kept.bias.mean:+.1%} ({kept.bias.rms:.1%} rms" in run.out
    assert "left out (outside 0.1" in run.out
    assert numbers(tmp_path / "out/thinned.csv", "value_b") == kept.value.tolist()
    assert numbers(tmp_path / "out/bias.csv", "relative_bias") == pytest.approx(kept.bias.relative)
    assert (tmp_path / "out/thinning.png").read_bytes().startswith(b"\x89PNG")


def test_the_output_reads_back_with_its_cells(cli, table, tmp_path):
    cli("thin", table, "-o", tmp_path / "out")
    kept, again = xs.thin(DATA), xs.read(tmp_path / "out/thinned.csv")
    for name in ("energy", "value", "uncertainty", "cell_uncertainty", "energy_low", "energy_high"):
        assert getattr(again, name) == pytest.approx(getattr(kept, name))
    assert again.dataset.tolist() == kept.dataset.tolist()


def test_plain_tables_and_the_bootstrap(cli, tmp_path):
    data = toy_line(300)
    data = data.replace(energy=data.energy - 0.5)
    np.savetxt(tmp_path / "line.txt", np.c_[data.energy, data.value, data.uncertainty])
    options = ("--method", "kde", "--bins", 9, "--bootstrap", 20, "--seed", 4, "-o", tmp_path)
    run = cli("thin", tmp_path / "line.txt", "--plain", *options)
    assert (run.status, "MeV" in run.out) == (0, False)
    assert list(columns(tmp_path / "thinned.csv")) == ["x", "y", "sigma"]
    settings = {"method": "kde", "bins": 9, "scale": "linear"}
    assert numbers(tmp_path / "thinned.csv", "x") == xs.thin(data, **settings).energy.tolist()
    expected = xs.bootstrap(data, replicates=20, seed=4, **settings)
    assert numbers(tmp_path / "bootstrap.csv", "y_spread") == expected.spread.tolist()


def test_plain_tables_keep_the_cells_of_mean(cli, tmp_path):
    np.savetxt(tmp_path / "line.txt", np.c_[DATA.energy, DATA.value, DATA.uncertainty])
    cli("thin", tmp_path / "line.txt", "--plain", "-o", tmp_path)
    assert list(columns(tmp_path / "thinned.csv")) == ["x", "y", "sigma", "cell_sigma", "x_low", "x_high"]
    assert cli("thin", tmp_path / "thinned.csv", "--plain", "-o", tmp_path / "again").status == 0


def test_an_earlier_bootstrap_does_not_pass_for_current(cli, table, tmp_path):
    cli("thin", table, "--bootstrap", 3, "-o", tmp_path)
    assert "it is now bootstrap.csv.old1" in cli("thin", table, "-o", tmp_path).out


def test_exfor_with_edges(cli, shared, tmp_path):
    run = cli(
        "thin", shared / "exfor/13605.x4", "--dataset", "13605-002", "--bins", "0.02,0.1,0.3", "-o", tmp_path
    )
    assert run.status == 0
    assert columns(tmp_path / "thinned.csv")["dataset"] == ["13605-002"] * 6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--method", "classical", "--keep", 601], "only 600 points"),
        (["--method", "kde", "--bins", 1], "two bins"),
        (["--method", "classical", "--keep", 6, "--per-bin", 2], "not at both"),
        (["--bins", "many"], "--bins must be"),
        (["--bootstrap", 0], "replicates"),
        (["--plain", "--energy-unit", "eV"], "--plain takes"),
    ],
)
def test_bad_requests_write_nothing(cli, table, tmp_path, options, message):
    run = cli("thin", table, *options, "-o", tmp_path / "out")
    assert (run.status, run.err.count("\n")) == (2, 1)
    assert message in run.err
    assert not (tmp_path / "out").exists()


def test_never_replaces_its_input(cli, table, tmp_path):
    source = table.rename(tmp_path / "thinned.csv")
    before = source.read_bytes()
    assert "would replace" in cli("thin", source, "-o", tmp_path).err
    assert source.read_bytes() == before


def test_an_average_of_zero_has_no_relative_bias(cli, tmp_path):
    (tmp_path / "zeros.csv").write_text("x,y\n-1,0\n0,0\n1,0\n")
    assert "average: undefined" in cli("thin", tmp_path / "zeros.csv", "--plain", "-o", tmp_path).out
