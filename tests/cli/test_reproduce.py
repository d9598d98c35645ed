import csv

import pytest


@pytest.fixture(autouse=True)
def few_timed_samples(monkeypatch):
    monkeypatch.setattr("xsieve.reproduction.lensing_shared._TIME_LIMIT", 0)


def test_without_a_library_only_the_simulated_parts_are_made(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("XSIEVE_HOME", str(tmp_path / "empty"))
    run = cli("reproduce", "-o", tmp_path)
    assert run.status == 0 and run.out.count("skipped") == 7 and "xsieve library" in run.out
    assert {path.name for path in tmp_path.glob("*.png")} == {"lensing_figure_2.png", "slides_toy.png"}


def test_the_other_parts_are_made_from_exfor(cli, tmp_path, shared, monkeypatch):
    for made_above in ("lensing.table_1", "lensing.figure_2", "slides.toy"):
        monkeypatch.setattr(f"xsieve.reproduction.{made_above}", lambda folder: [])
    run = cli("reproduce", shared / "exfor", "-o", tmp_path)
    assert run.status == 0 and "skipped" not in run.out
    assert {path.stem[-1] for path in tmp_path.glob("lensing_figure_?.png")} == set("3456")
    with (tmp_path / "lensing_figure_5.csv").open() as file:
        misfit = {(r["method"], r["fitted_to"]): float(r["chi_square_a_point"]) for r in csv.DictReader(file)}
    assert misfit["kde", "FBET"] < misfit["classical", "FBET"]
