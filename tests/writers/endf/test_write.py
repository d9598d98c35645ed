import endf
import numpy as np
import pytest
from endf_parserpy import EndfParserFactory
from hypothesis import given
from hypothesis import strategies as st

from tests.writers.endf.programs import errorr, least_eigenvalue, njoy, read_errorr, reconr
from xsieve.evaluation.curve import Curve
from xsieve.nuclear.nuclide import Nuclide
from xsieve.nuclear.reaction import Reaction
from xsieve.readers.endf_section import parse_section
from xsieve.support.errors import InputError
from xsieve.writers.endf import material_number, read_endf_curve, tape, write_endf
from xsieve.writers.endf.blocks import Block
from xsieve.writers.endf.rounding import printed_fields

TOTAL, TWO_N = Reaction.parse("Sn-124(n,tot)"), Reaction.parse("Mn-55(n,2n)")


def low_rank(points, seed=0):
    """Rank six, with relative uncertainties from 0.2% to 400%."""
    rng = np.random.default_rng(seed)
    factors = np.cos(np.outer(np.linspace(0, 1, points), rng.uniform(0, 20, 6)) + rng.uniform(0, 6, 6))
    factors *= (np.geomspace(4, 0.002, points) / np.linalg.norm(factors, axis=1))[:, None]
    return factors @ factors.T


def total_curve(points=200, seed=0):
    energy = np.geomspace(0.01, 20, points)
    return Curve(energy, 5 + np.cos(np.log(energy)), low_rank(points, seed))


def threshold_curve(above=0.0):
    excess = np.linspace(above, 12, 100)
    covariance = low_rank(100) * np.outer(excess > 0, excess > 0)
    return Curve(TWO_N.threshold + excess, 0.9 * (1 - np.exp(-((excess / 2) ** 2))), covariance)


def read_back(path, mt):
    """The material, its MF3 table, and the edges and matrix of MF33, by the independent reader."""
    material = endf.Material(path)
    block = material[33, mt]["subsections"][0]["ni_subsections"][0]
    assert (block["LB"], block["LS"]) == (5, 1)
    upper = np.zeros((block["NE"] - 1,) * 2)
    upper[np.triu_indices(len(upper))] = block["Fkk"]
    return material, material[3, mt]["sigma"], block["Ek"], upper + np.triu(upper, 1).T


@pytest.fixture
def path(tmp_path):
    return tmp_path / "evaluation.endf"


def test_an_independent_reader_gets_the_curve_back(path):
    curve = total_curve()
    write_endf(path, TOTAL, curve)
    material, table, edges, matrix = read_back(path, 1)
    assert material.sections == [(1, 451), (2, 151), (3, 1), (3, 5), (33, 1), (33, 5)]
    assert (material.MAT, material[1, 451]["ZA"]) == (5061, 50124)
    assert material[1, 451]["AWR"] == pytest.approx(122.841, abs=1e-3)
    np.testing.assert_allclose(table.x, curve.energy * 1e6, rtol=5e-7)
    np.testing.assert_allclose(table.y, curve.value, rtol=5e-7)
    np.testing.assert_allclose(matrix, curve.relative_covariance, rtol=1e-5)
    assert (edges[0], edges[-1]) == (table.x[0], table.x[-1])
    assert (edges[1:-1] > table.x[:-1]).all() and (edges[1:-1] < table.x[1:]).all()
    assert "PARTIAL EVALUATION of Sn-124(n,tot)" in path.read_text()


@pytest.mark.parametrize("above", [0.0, 1.0])
def test_the_directory_counts_each_section(path, above):
    write_endf(path, TWO_N, threshold_curve(above), notes=["one", "", "two " * 40])
    labels = [(int(line[70:72]), int(line[72:75])) for line in path.read_text().splitlines()]
    listed = endf.Material(path)[1, 451]["section_list"]
    assert [count for _, _, count, _ in listed] == [labels.count((mf, mt)) for mf, mt, _, _ in listed]
    assert len(listed) == 4


@given(points=st.integers(2, 60), seed=st.integers(0, 1000), scale=st.sampled_from([1, 1e-4, 1e-8]))
def test_the_printed_matrix_is_positive_semidefinite(tmp_path_factory, points, seed, scale):
    path, curve = tmp_path_factory.mktemp("endf") / "a.endf", total_curve(points, seed)
    write_endf(path, TOTAL, Curve(curve.energy, curve.value, curve.relative_covariance * scale))
    matrix = read_back(path, 1)[3]
    np.linalg.cholesky(matrix)
    np.testing.assert_allclose(matrix, curve.relative_covariance * scale, rtol=1e-4)


def test_a_threshold_reaction_has_its_q_value_and_no_bin_without_variance(path):
    curve = threshold_curve()
    write_endf(path, TWO_N, curve)
    material, table, edges, matrix = read_back(path, 16)
    assert material[3, 16]["QI"] == material[3, 16]["QM"] == pytest.approx(-10.226e6, rel=1e-4)
    assert table.y[0] == 0 and edges[0] == table.x[0] and edges[1] > table.x[1]
    np.testing.assert_allclose(matrix, curve.relative_covariance[1:, 1:], rtol=1e-5)


def test_close_energies_stay_apart_and_tiny_values_keep_two_digit_exponents(path):
    energy, value = np.linspace(14, 14.0001, 50), np.geomspace(1e-130, 1, 50)
    write_endf(path, TOTAL, Curve(energy, value, low_rank(50)))
    _, table, edges, matrix = read_back(path, 1)
    assert (np.diff(edges) > 0).all() and np.linalg.eigvalsh(matrix)[0] > 0
    np.testing.assert_allclose(table.x, energy * 1e6, rtol=1e-8)
    np.testing.assert_allclose(table.y, np.where(value < 1e-99, 0, value), rtol=5e-6)


def test_notes_cannot_move_the_columns(path):
    write_endf(
        path, TOTAL, total_curve(5), notes=["M\u00fcller \u4e2d\x00\ttab\r\nnext", "x" * 66 + "   0 0  0"]
    )
    lines = path.read_bytes().decode("ascii").splitlines()
    assert {len(line) for line in lines} == {80}
    assert any(line.startswith("Muller ??") for line in lines)
    assert len(endf.Material(path).sections) == 6


def test_the_bytes_repeat_with_either_writer_of_the_library(path, monkeypatch):
    write_endf(path, TOTAL, total_curve(12))
    compiled = path.read_bytes()
    options = {"select": "python", "print_cache_info": False, "cache_dir": False}
    plain = [EndfParserFactory.create(endf_format=name, **options) for name in ("endf6-ext", "pendf")]
    monkeypatch.setattr(tape, "_parser", lambda heading, _: plain[heading])
    write_endf(path, TOTAL, total_curve(12))
    assert path.read_bytes() == compiled


@pytest.mark.parametrize(
    ("name", "mat"),
    {
        "H-2": 128, "Fe-56": 2631, "Co-58": 2722, "Zr-90": 4025, "Tc-99": 4325, "Pm-147": 6149,
        "Ta-181": 7328, "Pb-208": 8237, "Ra-226": 8834, "Th-232": 9040, "Pa-231": 9131, "U-235": 9228,
        "Np-237": 9346, "Pu-239": 9437, "Am-241": 9543, "Cf-252": 9861, "Cu-nat": 2900, "C-nat": 600,
    }.items(),
)  # fmt: skip
def test_material_numbers_are_those_of_the_libraries(name, mat):
    assert material_number(Nuclide.parse(name)) == mat


@pytest.mark.parametrize(("name", "mat", "written"), [("Cu-nat", None, 2900), ("Fm-255", 9936, 9936)])
def test_natural_elements_and_chosen_numbers(path, name, mat, written):
    write_endf(path, Reaction.parse(f"{name}(n,tot)"), total_curve(5), mat=mat)
    assert written == endf.Material(path).MAT


@pytest.mark.parametrize(
    ("reaction", "change", "message"),
    [
        ("Fm-255(n,tot)", {}, "Fm-255 no material number"),
        ("Sn-100(n,tot)", {}, "Sn-100 no material number"),
        ("Sn-124(n,sct)", {}, "no ENDF-6 reaction number"),
        ("Sn-124(n,tot)", {"mat": 10000}, "from 1 to 9999"),
        ("Sn-124(n,tot)", {"value": np.array([1, np.nan])}, "finite"),
        ("Sn-124(n,tot)", {"energy": np.array([1, 1 + 1e-12])}, "do not increase"),
        ("Sn-124(n,tot)", {"relative_covariance": np.array([[1, 2.0], [2, 1]])}, "not positive semi"),
        ("Sn-124(n,tot)", {"relative_covariance": -np.eye(2)}, "not positive semi"),
    ],
)
def test_a_refusal_says_why_and_leaves_the_old_file(path, reaction, change, message):
    path.write_text("old")
    fields = vars(total_curve(2)) | change
    mat = fields.pop("mat", None)
    with pytest.raises(InputError, match=message):
        write_endf(path, Reaction.parse(reaction), Curve(**fields), mat=mat)
    assert path.read_text() == "old"


def processed(folder, reaction, edges=None):
    """Group cross sections and their relative covariance from NJOY, with a flat weight."""
    mat = material_number(reaction.target)
    njoy(folder / "evaluation.endf", reconr(mat), errorr(mat, edges))
    _, values, matrices = read_errorr(folder / "tape22")
    return values[reaction.mt], matrices


@pytest.mark.parametrize(
    ("reaction", "curve"),
    [
        (TOTAL, total_curve()),
        (TWO_N, threshold_curve()),
        (TWO_N, threshold_curve(above=1.0)),
        (Reaction.parse("Sn-124(n,g)"), total_curve(300)),
    ],
    ids=["total", "from the threshold", "above the threshold", "capture"],
)
def test_njoy_returns_our_covariance(path, reaction, curve):
    write_endf(path, reaction, curve)
    edges = read_back(path, reaction.mt)[2]
    values, matrices = processed(path.parent, reaction, edges)
    matrix = matrices[reaction.mt, 0, reaction.mt]
    ours = curve.relative_covariance[-len(matrix) :, -len(matrix) :]
    np.testing.assert_allclose(matrix, ours, rtol=1e-4)
    fine = edges[:-1] + np.outer((np.arange(200) + 0.5) / 200, np.diff(edges))
    np.testing.assert_allclose(values, np.interp(fine / 1e6, curve.energy, curve.value).mean(0), rtol=1e-3)


def test_the_pendf_file_of_njoy_can_be_read(path):
    curve = threshold_curve()
    write_endf(path, TWO_N, curve)
    processed(path.parent, TWO_N, [1.1e7, 2e7])
    found = read_endf_curve(path.parent / "tape21", TWO_N)
    assert found.label == "tape21"
    np.testing.assert_allclose(np.interp(curve.energy, found.energy, found.value), curve.value, atol=1e-5)


@pytest.mark.parametrize("points", [150, 2000])
def test_values_too_small_for_errorr_give_no_correlations_beyond_one(path, points):
    alpha = Reaction.parse("Al-27(n,a)")
    excess = np.linspace(0, 16, points)
    value = 0.12 * np.exp(-60 * np.exp(-excess / 1.1)) * (excess > 0)
    write_endf(path, alpha, Curve(alpha.threshold + excess, value, low_rank(points)))
    assert len(read_back(path, 107)[2]) <= 600
    values, matrices = processed(path.parent, alpha)
    assert 0 < values[values > 0].min() < 1e-12
    assert least_eigenvalue(matrices, [107]) > -1e-5
    assert (np.diag(matrices[107, 0, 107])[values > 1e-7] > 0).all()


@given(st.lists(st.floats(-1e12, 1e12) | st.floats(0, 1e-8), min_size=1))
def test_the_quick_printer_of_draws_agrees_with_the_library(numbers):
    from endf_parserpy.interpreter.fortran_utils import float2fortstr

    fields = [row.tobytes().decode() for row in printed_fields(np.array(numbers))]
    read = [endf.records.float_endf(field) for field in fields]
    assert fields == [float2fortstr(number, {}) for number in read]
    np.testing.assert_allclose(read, numbers, rtol=6e-6, atol=1e-99)


@pytest.mark.parametrize("kind", ["symmetric", "square", "rectangular"])
@pytest.mark.parametrize("bins", [1, 2, 3, 7])
def test_the_library_reads_a_block_as_it_was_printed(kind, bins):
    rng = np.random.default_rng(bins)
    rows, columns = np.r_[1e-5, 12345.6789 + np.arange(bins)], np.array([0.5, 1.23456789, 2e7, 1.5e8])
    matrix = rng.integers(-999, 999, (bins, 3 if kind == "rectangular" else bins)) * 1e-13
    matrix = matrix + matrix.T if kind == "symmetric" else matrix
    block = Block(rows, matrix, columns if kind == "rectangular" else None, kind == "symmetric")
    heads = [f"{'1.0':>11}" * 2 + f"{0:11}" * 3 + f"{1:11}", f"{'0.0':>11}" * 2 + f"{0:11}{1:11}" * 2]
    section = parse_section([f"{line}   133  1" for line in (*heads, *block.lines())], 33, 1)
    read = Block.of(section["subsection"][1]["ni_subsection"][1])
    assert read.symmetric == block.symmetric and (read.columns is None) == (block.columns is None)
    np.testing.assert_allclose(read.matrix, matrix, rtol=1e-12)
    np.testing.assert_allclose(read.rows, rows, rtol=1e-12)
    assert read.columns is None or read.columns.tolist() == columns.tolist()
