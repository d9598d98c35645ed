import csv

import pytest

import xsieve as xs
from xsieve.reproduction import slides


def ours(paths):
    assert paths[-1].read_bytes().startswith(b"\x89PNG")
    return {row["quantity"]: float(row["ours"]) for row in csv.DictReader(paths[0].read_text().splitlines())}


def test_toy(tmp_path):
    found = ours(slides.toy(tmp_path))
    assert found["norm_of_truth"] == pytest.approx(15.668, abs=0.02)  # the slides round the elements
    assert 10 < found["frobenius_mean"] < 20
    assert found["kl_mean"] == pytest.approx(found["kl_true"], rel=0.3)


def test_manganese(shared, tmp_path):
    n2n, total = (
        xs.read(shared / "exfor", reaction=reaction) for reaction in ("Mn-55(n,2n)", "Mn-55(n,tot)")
    )
    found = ours(slides.manganese_n2n(tmp_path, n2n))
    assert found["points"] == 11
    assert found["kl_mean"] == pytest.approx(6.834, rel=0.3)
    found = ours(slides.manganese_total(tmp_path, total))
    assert found["kl_mean"] / found["points"] == pytest.approx(386.36 / 399, rel=0.3)


def test_the_slides_datasets_must_be_there(tmp_path):
    with pytest.raises(xs.InputError, match="10047-031"):
        slides.manganese_total(tmp_path, xs.Measurements([1, 2], [3, 4]))
