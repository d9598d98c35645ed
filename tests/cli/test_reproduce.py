import csv


def test_without_a_library_only_the_simulated_parts_are_made(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("XSIEVE_HOME", str(tmp_path / "empty"))
    run = cli("reproduce", "-o", tmp_path)
    assert run.status == 0 and run.out.count("skipped") == 7 and "xsieve library" in run.out
    assert {path.name for path in tmp_path.glob("*.png")} == {"lensing_figure_2.png", "slides_toy.png"}


def test_every_part_is_made_from_exfor(cli, tmp_path, shared):
    run = cli("reproduce", shared / "exfor", "-o", tmp_path)
    assert run.status == 0 and "skipped" not in run.out
    assert len(list(tmp_path.glob("lensing_figure_?.png"))) == 5
    with (tmp_path / "lensing_figure_5.csv").open() as file:
        misfit = {(r["method"], r["fitted_to"]): float(r["chi_square_a_point"]) for r in csv.DictReader(file)}
    assert misfit["kde", "FBET"] < misfit["classical", "FBET"]
