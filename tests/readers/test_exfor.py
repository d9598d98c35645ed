import hashlib

import numpy as np
import pytest
from numpy.testing import assert_allclose

import xsieve as xs
from tests.readers.samples import TABLE, TOTAL, assert_is_the_sample, entry, record, subentry
from xsieve.data.provenance import Omission

LABEL = "19001-002"
POINT = {"EN MEV": 1.0, "DATA B": 2.0}


def test_one_entry(write):
    path = write(entry(method="(TOF,TRN) text"))
    data = xs.read(path)
    assert_is_the_sample(data)
    info = data.info[LABEL]
    assert str(data.reaction) == "Sn-124(n,tot)"
    assert (info.experiment, info.author, info.year, info.method) == (
        "19001",
        "A.B.First",
        1971,
        ("TOF", "TRN"),
    )
    assert data.origin.paths == (str(path),)
    assert data.origin.sources[0].sha256 == hashlib.sha256(path.read_bytes()).hexdigest()


@pytest.mark.parametrize(
    "dress",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text.rstrip(),
        lambda text: "".join(f"{line:<66}19001002{n:5}C\n" for n, line in enumerate(text.splitlines())),
        lambda text: f"{record('TRANS', 1234, 20200101)}\n{text}{record('ENDTRANS', 1)}\n\n",
        lambda text: f"{record('REQUEST', 1, 20200101)}\n{text}{record('ENDREQUEST', 1)}\n",
        lambda text: text.replace("ENDENTRY", f"{record('NOSUBENT', 19001003)}\nENDENTRY"),
        lambda text: text.replace("ENDENTRY", f"{record('SUBENT', 19001003, 20200101)}\nENDENTRY"),
    ],
)
def test_ways_of_packing_an_entry(read_text, dress):
    assert_is_the_sample(read_text(dress(entry())))


@pytest.mark.parametrize("text", ["1.2+3", "1.2E3", "1.2e+03", "1.2D+3", "1. 2  +  3", "+.12+4", "12000.-1"])
def test_fortran_numbers(read_text, text):
    assert read_text(entry(subentry({"EN MEV": 1.0, "DATA B": text}))).value[0] == 1200


@pytest.mark.parametrize("text", ["nan", "inf", "1.0E999", "1_0.", "1,5", "1.2 3", "E5.", "-", "1.2.3", "12"])
def test_what_is_not_a_number_names_its_line(read_text, text):
    content = entry(subentry({"EN MEV": [1.0, 2.0], "DATA B": [1.0, text]}))
    line = content.splitlines().index(f"{2.0:>11}{text:>11}") + 1
    with pytest.raises(xs.InputError, match=f"sample, line {line}: .* is not a number"):
        read_text(content)


@pytest.mark.parametrize(
    ("columns", "mev"),
    [
        ({"EN KEV": 10.0, "EN-MEAN MEV": 3.0}, 0.01),
        ({"EN MEV": None, "EN-APRX MILLI-EV": 25.0}, 2.5e-8),
        ({"WVE-LN ANGSTROM": 2.0, "EN-MIN EV": 1.0, "EN-MAX EV": 2.0}, 0.0818042e-6 / 4),
        ({"EN ANGSTROM": 2.0}, 0.0818042e-6 / 4),
        ({"EN-MIN KEV": 20.0, "EN-MAX MEV": 0.04}, 0.03),
        ({"EN-CM MEV": 1.0}, 1 + 1.008665 / 124),
        ({"MOM GEV/C": 1.0}, np.hypot(1000, 939.5654) - 939.5654),
        ({"KT EV": 0.025}, 2.5e-8),
    ],
)
def test_energy_rules(read_text, columns, mev):
    assert_allclose(read_text(entry(subentry({**columns, "DATA B": 1.0}))).energy, mev, rtol=1e-6)


@pytest.mark.parametrize(
    ("columns", "width"),
    [
        ({"EN-RSL-FW KEV": 20.0}, 0.02),
        ({"EN-RSL-HW KEV": 20.0}, 0.04),
        ({"EN-RSL PER-CENT": 3.0}, 0.03),
        ({"+EN-RSL MEV": 0.1, "-EN-RSL MEV": 0.2}, 0.3),
        ({"EN-RSL NSEC/M": 1.0}, 2 / 72.298),  # A 1 MeV neutron takes 72.298 ns for a metre.
        ({"EN-ERR MEV": 0.1}, np.nan),
    ],
)
def test_resolution_is_a_full_width(read_text, columns, width):
    assert_allclose(read_text(entry(subentry(POINT | columns))).resolution, width, rtol=1e-4)


def test_limits_are_an_interval_unless_they_are_the_whole_range(read_text):
    limits = {"EN-MIN MEV": 1.0, "EN-MAX MEV": 3.0}
    average = read_text(entry(subentry({"DATA B": 1.0}, limits)))
    assert (average.energy_low[0], average.energy_high[0]) == (1, 3)
    assert np.isnan(read_text(entry(subentry(TABLE, limits))).energy_low).all()


@pytest.mark.parametrize(
    ("columns", "barn"),
    [
        ({"ERR-T MB": 100.0, "DATA-ERR B": 0.5}, 0.1),
        ({"ERR-T B": 0.0, "DATA-ERR PER-CENT": 10.0}, 0.2),
        ({"+ERR-T B": 0.1, "-ERR-T B": 0.3, "DATA-ERR B": 0.5}, 0.2),
        ({"ERR-S B": 0.3, "ERR-SYS B": 0.4, "ERR-1 B": 9.0}, 0.5),
        ({"ERR-S B": 0.1, "ERR-1 B": 0.2, "ERR-2 PER-CENT": 10.0, "ERR-3 B": None}, 0.3),
        ({"DATA-ERR1 B": 0.3, "DATA-ERR2 B": 0.4}, 0.5),
        ({"ERR-HL MIN": 1.0, "ERR-IDD PER-CENT": 1.0, "MONIT-ERR PER-CENT": 1.0}, np.nan),
    ],
)
def test_uncertainty_rules(read_text, columns, barn):
    assert_allclose(read_text(entry(subentry({"EN MEV": 1.0, "DATA B": -2.0} | columns))).uncertainty, barn)


def test_parts_flags_and_matrix_follow_the_rows(read_text):
    table = {"EN MEV": [3.0, 2.0, 1.0], "DATA B": [1.0, None, 2.0], "DATA-MAX B": [None, 1.0, None]}
    table |= {"ERR-T PER-CENT": [9.0] * 3, "ERR-1 B": [0.01, None, 0.02], "ERR-2 PER-CENT": [4.0] * 3}
    common = {"MONIT B": 0.1, "MONIT-ERR MB": 3.0}
    matrix = "(XY,3,EN,KEV)\n1000. 2000. 3000.\n(Z,6,PER-CENT,COR:ERR-T)\n100\n10 100\n20 30 100"
    data = read_text(
        entry(subentry(table, common, err_analys="(ERR-1,,,U) a\n(ERR-2,,,F) b", covariance=matrix))
    )
    parts = {part.name: part for part in data.info[LABEL].components}
    assert {name: part.correlation for name, part in parts.items()} == {
        "ERR-1": "U",
        "ERR-2": "F",
        "MONIT-ERR": "",
    }
    assert_allclose(parts["MONIT-ERR"].values[data.row], [0.06, 0.03])
    assert_allclose([data.statistical, data.systematic], [[0.02, 0.01], [0.1, 0.05]])
    assert_allclose(data.info[LABEL].correlation, [[1, 0.2], [0.2, 1]])
    assert data.omitted == (Omission(LABEL, "upper limit (DATA-MAX)", 1, "A.B.First", 1971),)


def test_data_overrides_common_overrides_the_entry(read_text):
    subentries = (
        subentry({"DATA B": 1.0}),
        subentry({"DATA B": 1.0}, {"EN MEV": 2.0}),
        subentry(POINT, {"EN MEV": 2.0}),
    )
    data = read_text(entry(*subentries, common={"EN MEV": 3.0}))
    assert dict(zip(data.dataset, data.energy, strict=True)) == {
        "19001-002": 3,
        "19001-003": 2,
        "19001-004": 1,
    }


def test_pointers(read_text):
    reactions = f"1|({TOTAL}/\n(6-C-0(N,TOT),,SIG))\n2|{TOTAL} (free text)"
    text = entry(subentry({"EN MEV": 1.0, "DATA NO-DIM 1": 9.0, "DATA MB 2": 500.0}, reaction=reactions))
    for options in ({}, {"dataset": "19001-002-2"}, {"dataset": "190010022"}, {"dataset": "19001.002"}):
        data = read_text(text, **options)
        assert (data.labels, data.value[0]) == (("19001-002-2",), 0.5)
        assert options.get("dataset", "").endswith(("-2", "22")) or data.omitted[0].reason == "ratio"
    with pytest.raises(xs.InputError, match="dimensionless"):
        read_text(text, dataset="19001-002-1")


@pytest.mark.parametrize(
    ("keywords", "reason", "is_the_reaction"),
    [
        ({"status": "(SPSDD,19002002)"}, "superseded", True),
        ({"reaction": "(50-SN-124(N,TOT),,SIG,,,EVAL)"}, "evaluated", True),
        ({"reaction": "(50-SN-124(N,TOT),,SIG,,MXW)"}, "spectrum average", True),
        ({"reaction": "(50-SN-124(N,TOT),,SIG,,RAW)"}, "raw", True),
        ({"reaction": "(50-SN-124(N,TOT),PAR,SIG)"}, "partial", False),
        ({"reaction": "(50-SN-124-M(N,TOT),,SIG)"}, "isomeric target", False),
        ({"reaction": f"({TOTAL}+(8-O-0(N,TOT),,SIG))"}, "combination", False),
    ],
)
def test_a_query_lists_what_a_number_returns(read_text, keywords, reason, is_the_reaction):
    text = entry(subentry(), subentry(**keywords))
    for options in ({"reaction": "Sn-124(n,tot)"}, {"dataset": "19001"}):
        data = read_text(text, **options)
        (omission,) = data.omitted
        assert (data.labels, omission.dataset, omission.points) == ((LABEL,), "19001-003", 3)
        assert reason in omission.reason
    alone = read_text(text, dataset="19001-003")
    assert reason in alone.info["19001-003"].cautions[0]
    assert (alone.reaction is not None) == is_the_reaction


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        ({"EN MEV": 1.0, "DATA ARB-UNITS": 1.0}, "arbitrary"),
        (None, "no data table"),
        ({"DATA B": 1.0}, "no energy"),
    ],
)
def test_unusable_datasets_are_listed(read_text, data, reason):
    assert reason in read_text(entry(subentry(), subentry(data))).omitted[0].reason


def test_states_and_products_are_different_reactions(read_text):
    codes = ["41-NB-93(N,2N)41-NB-92", "41-NB-0(N,2N)41-NB-92", "41-NB-93(N,2N)41-NB-92-M"]
    codes += ["41-NB-93(N,X)2-HE-4", "41-NB-93(N,X)1-H-1", "92-U-235(N,F)", "92-U-235(N,F)42-MO-99"]
    text = entry(*(subentry(reaction=f"({code},,SIG)") for code in codes))
    expected = {"Nb-nat(n,2n)": [2, 3], "Nb-93(n,2n)m": [4], "Nb-93(n,x)He-4": [5], "U-235(n,f)": [7]}
    for name, numbers in expected.items():
        assert read_text(text, reaction=name).labels == tuple(f"19001-{number:03}" for number in numbers)
    with pytest.raises(xs.InputError, match=r"5 reactions.*Nb-93\(n,2n\)m.*U-235\(n,f\)"):
        read_text(text)
    with pytest.raises(xs.InputError, match=r"no data for U-235\(n,g\).*there are data for U-235\(n,f\)$"):
        read_text(text, reaction="U-235(n,g)")


def test_cautions(read_text):
    keywords = {"status": "(PRELM)\n(CURVE) Fig. 1", "critique": "Too high."}
    cautions = read_text(entry(sample="(50-SN-124,ENR=0.7) Tin oxide", **keywords)).info[LABEL].cautions
    for caution, word in zip(cautions, ["PRELM", "CURVE", "70%", "oxide", "Too high"], strict=True):
        assert word in caution


@pytest.mark.parametrize(("sample", "named"), [("SnO2 powder", 1), ("Sn(2)-O(3)", 1), ("SN OF 5 G", 0)])
def test_compounds_by_formula(read_text, sample, named):
    assert len(read_text(entry(sample=sample)).info[LABEL].cautions) == named


@pytest.mark.parametrize(
    ("sample", "thickness"),
    [
        ("Thickness 8. b/atom.", 0.125),
        ("0.01 at/b or 52.9 x 10**(-3)\nat/b thick", 0.0529),
        ("1.9*10-1 atoms/barn", 0.19),
        ("7.05E-3 NUCL/B", 0.00705),
        ("(0.098+-0.004) atom/b", 0.098),
        ("4.6E+21 at/b, 5 cm thick", None),
    ],
)
def test_thickness_from_text(read_text, sample, thickness):
    assert read_text(entry(sample=sample)).info[LABEL].thickness == pytest.approx(thickness)


@pytest.mark.parametrize(
    ("keywords", "grounds"),
    [
        ({"correction": "Not corrected for self-shielding."}, "Not corrected"),
        ({"comment": "Values are lowered by self-screening."}, "lowered"),
        ({"sample": "0.2 atoms/b"}, "mean free paths"),
        ({"sample": "Thick sample of tin"}, "thick sample"),
        ({"sample": "0.2 atoms/b", "correction": "Dead time, self-shielding"}, ""),
        ({"correction": "No correction for self-shielding, as it is small"}, ""),
        ({"sample": "A 2 mm thick sample, 0.01 atoms/b"}, ""),
    ],
)
def test_grounds_for_self_shielding(read_text, keywords, grounds):
    found = read_text(entry(subentry({"EN MEV": 0.1, "DATA B": 6.0}), **keywords)).info[LABEL].self_shielding
    assert grounds in found
    assert bool(found) == bool(grounds)


def test_the_latest_revision_counts_once(read_text):
    old, new = entry(subentry(POINT), date=990101), entry(date=20010101)
    for text in (old + new, new + old):
        data = read_text(text)
        assert_is_the_sample(data)
        assert "counted once" in data.omitted[0].reason


def test_a_heading_that_is_repeated_in_another_unit(read_text):
    table = {
        "EN MEV": [1.0, 2.0],
        "DATA B": [4.0, 5.0],
        "ERR-T MB": [100.0, None],
        "ERR-T PER-CENT": [None, 10.0],
    }
    table |= {"EN-RSL KEV": [20.0, None], "EN-RSL PER-CENT": [None, 10.0]}
    data = read_text(entry(subentry(table)))
    assert_allclose([data.uncertainty, data.resolution], [[0.1, 0.5], [0.02, 0.2]])


def test_correlation_coefficients_in_place_of_flags(read_text):
    common = {f"ERR-{number} PER-CENT": 1.0 for number in (1, 2, 3)}
    data = read_text(entry(subentry(common=common, err_analys="(ERR-1,,,1.0)\n(ERR-2,,,0.5)\n(ERR-3,,,0.0)")))
    assert [part.correlation for part in data.info["19001-002"].components] == ["F", "P", "U"]


@pytest.mark.parametrize(
    "reference",
    [
        "(J,XX,35,(11),2341,197111) Graphs (12)",
        "(C,71XX,,(203),7112), a talk",
        "((J,XX,(24),273,1971)=\n(C,85XX,1,609,1985))",
        "(W,FIRST,71)\n(J,XX,1,2,1980)",
    ],
)
def test_the_year_is_the_last_field_of_the_first_reference(read_text, reference):
    assert read_text(entry(reference=reference)).info["19001-002"].year == 1971
