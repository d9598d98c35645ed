import numpy as np
import pytest
from numpy.testing import assert_allclose

import xsieve as xs
from xsieve.simulation.correlated import correlated_experiments
from xsieve.writers.tables import write_csv


def table(path, points=15):
    write_csv(path, correlated_experiments(points=points).data.to_dict())
    return path


def load(path, columns=None):
    return np.loadtxt(path, delimiter=",", skiprows=1, usecols=columns)


def test_all_forms_of_the_matrix_agree(cli, tmp_path):
    source, out = table(tmp_path / "in.csv"), tmp_path / "out"
    run = cli("covariance", source, "-o", out, "--dense")
    assert run.status == 0
    expected = xs.estimate_covariance(xs.read(source)).dense()
    assert_allclose(load(out / "covariance.csv"), expected)
    assert_allclose(np.load(out / "covariance.npy"), expected)
    point, error, value = load(out / "factor.csv").T
    factor = np.zeros((120, 8 * 2))
    factor[point.astype(int), error.astype(int)] = value
    assert_allclose(np.diag(load(out / "points.csv", 5) ** 2) + factor @ factor.T, expected)
    assert "added a normalisation error" in (out / "notes.txt").read_text()
    assert (out / "correlation.png").read_bytes().startswith(b"\x89PNG")

    assert cli("covariance", table(source, 200), "-o", out).status == 0
    assert {file.name for file in out.glob("covariance.*")} == {"covariance.csv.old1", "covariance.npy.old1"}


def test_other_files_in_the_folder_survive(cli, tmp_path):
    source, out = table(tmp_path / "in.csv"), tmp_path / "out"
    cli("thin", source, "-o", out)
    for name in ("quality.csv", "notes.txt"):
        (out / name).write_text("mine")
    run = cli("covariance", source, "-o", out)
    assert "it is now notes.txt.old1" in run.out
    assert (out / "quality.csv").read_text() == (out / "notes.txt.old1").read_text() == "mine"
    assert (out / "thinned.csv").exists()


def test_pseudo_with_its_bootstrap(cli, tmp_path):
    options = ["--method=pseudo", "--regression=polynomial", "--setting=degree=3", "--pseudo-measurements=2"]
    run = cli("covariance", table(tmp_path / "in.csv"), "-o", tmp_path, *options, "--bootstrap", 10)
    assert "degree = 3" in run.out
    assert "r = 2" in run.out
    assert "self-consistency" in run.out
    assert load(tmp_path / "quality.csv").shape == (10, 2)


@pytest.mark.parametrize(
    "option", ["--method=best", "--setting=degree", "--bootstrap=1", "--regression=svr", "--emin=99"]
)
def test_bad_usage_is_one_line_and_writes_nothing(cli, tmp_path, option):
    run = cli("covariance", table(tmp_path / "in.csv"), "-o", tmp_path / "out", option)
    assert (run.status, run.err.count("\n")) == (2, 1)
    assert not (tmp_path / "out").exists()


def test_an_input_is_never_replaced(cli, tmp_path):
    source = table(tmp_path / "points.csv")
    before = source.read_bytes()
    for named in (source, tmp_path):
        assert "would replace" in cli("covariance", named, "-o", tmp_path).err
    assert source.read_bytes() == before
