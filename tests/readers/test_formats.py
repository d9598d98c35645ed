import numpy as np
import pytest
from numpy.testing import assert_allclose

import xsieve as xs
from tests.readers import samples
from tests.readers.samples import C4_LINES, CSV, FORMATS, assert_is_the_sample, c4_line, entry, subentry
from xsieve.writers.staging import write_together

OTHER_CSV = CSV.replace("6.5", "7.5")


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("dress", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_each_format_by_its_content(read_text, name, dress):
    data = read_text(dress(FORMATS[name]))
    assert_is_the_sample(data)
    if name != "csv":
        info = data.info["19001-002"]
        assert (str(data.reaction), info.year, info.author[-5:]) == ("Sn-124(n,tot)", 1971, "First")


def test_the_same_dataset_counts_once_and_raw_exfor_wins(write):
    data = xs.read([write(text, name) for name, text in reversed(FORMATS.items())])
    assert_is_the_sample(data)
    assert [source.path[-5:] for source in data.origin.sources] == ["exfor"]
    assert len(data.omitted) == len(FORMATS) - 1


def test_a_tabulation_does_not_revive_superseded_data(write):
    paths = [write(samples.C4, "a"), write(entry(subentry(status="(SPSDD)"), subentry()), "b")]
    assert xs.read(paths).labels == ("19001-003",)


def test_different_tables_of_one_name_stay_apart(write):
    assert xs.read([write(CSV, "a/run.csv"), write(OTHER_CSV, "b/run.csv")]).labels == ("run", "run (2)")


def test_c4_without_headers(read_text):
    others = [
        c4_line("1.+6", "", "1.", subentry=3, flags=" S "),
        c4_line("1.+6", "", "1.", subentry=4, mt=102),
    ]
    data = read_text("\n".join(C4_LINES + others), reaction="Sn-124(n,tot)")
    assert_is_the_sample(data)
    assert [(omission.dataset, omission.reason[:10]) for omission in data.omitted] == [
        ("19001-003", "superseded")
    ]


@pytest.mark.parametrize(("origin", "expected"), [("Generated", None), ("EXFOR", [[1, 0.4], [0.4, 1]])])
def test_c5_parts_and_correlations(read_text, origin, expected):
    lines = ["#DATASET        19001002", "#REACTION       50-SN-124(N,TOT),,SIG,,AV", "#C5DATA 2"]
    lines += [c4_line(energy, "1.+5", "2.", extra=["0.4", "0.3", "", "0.5"]) for energy in ("1.+6", "2.+6")]
    lines += [f"#COVARIANCE 2 {origin}", "#COVARDATA", "1e6 1e6 2 25 100", "2e6 2e6 2 25 40 100", "#/DATASET"]
    data = read_text("\n".join(lines))
    assert_allclose([data.uncertainty[0], data.statistical[0], data.systematic[0]], [0.5, 0.3, 0.4])
    assert_allclose(data.energy_low, [0.9, 1.9])
    np.testing.assert_equal(data.info["19001-002"].correlation, expected)


def test_folders_and_archives(write, tmp_path):
    members = {"deep/19001.x4": entry(), "README.md": "1 2\n", "logo.png": b"\x89PNG\0", ".git/x.x4": "cut"}
    for name, content in members.items():
        write(content, f"copy/{name}")
    assert_is_the_sample(xs.read(tmp_path / "copy"))
    assert_is_the_sample(xs.read(samples.write_zip(tmp_path / "copy.zip", members)))


def test_a_table_in_a_folder_joins_only_where_its_reaction_is_clear(write, tmp_path):
    write(entry(), "19001.x4")
    mine = write(OTHER_CSV, "out/mine.csv")
    own = CSV.replace("6.5", "8.5")
    write_together(tmp_path / "out", {"thinned.csv": lambda path: path.write_text(own)}, (), verb="thin")
    assert xs.read(tmp_path).labels == ("19001-002", "mine")
    write(entry(subentry(reaction="(26-FE-0(N,TOT),,SIG)"), number="19002"), "19002.x4")
    data = xs.read(tmp_path, reaction="Sn-124(n,tot)")
    assert (data.labels, data.omitted[0].dataset) == (("19001-002",), "mine")
    for paths in ([tmp_path, mine], [mine, tmp_path]):
        assert xs.read(paths, reaction="Sn-124(n,tot)").labels == ("19001-002", "mine")


def test_the_origin_repeats_the_read(write):
    first = xs.read(write("1 2\n3 4\n"), energy_unit="keV", value_unit="mb")
    again = xs.read(first.origin.paths, **dict(first.origin.options))
    assert again.origin == first.origin
    assert_allclose([again.energy, again.value], [[0.001, 0.003], [0.002, 0.004]])


@pytest.mark.parametrize("source", [[], 3, "", "no/such/file", [[1, 2]], "a\0b"])
def test_what_is_no_source(source):
    with pytest.raises(xs.InputError):
        xs.read(source)
