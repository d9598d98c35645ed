import re
import tomllib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import xsieve as xs
from tests.writers import examples
from xsieve.evaluation.study import Study, read_study, run_study
from xsieve.writers.study import study_text


def write_study(result, folder):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "study.toml").write_text(study_text(Study.of(result), folder), encoding="utf-8")
    return folder / "study.toml"


def input_cautions(result):
    return [check.message for check in result.checks if check.name == "inputs"]


@pytest.fixture
def project(tmp_path):
    for name in "AQC":
        data = examples.simulated()
        examples.write_table(tmp_path / f"project/data/{name}.csv", data.take(data.by_dataset[name]))
    return tmp_path / "project"


def test_a_moved_study_gives_the_same_numbers(project):
    chosen = {"emin": 1.5, "bins": 6, "exclude": "C", "overrides": {"Q": {"scale": 2}}, "seed": 5}
    result = xs.evaluate(xs.read(project / "data"), **chosen)
    write_study(result, project / "out")
    study = project.rename(project.with_name("moved")) / "out/study.toml"
    again = run_study(study)
    np.testing.assert_array_equal(again.curve.covariance, result.curve.covariance)
    assert again.checks == result.checks
    assert (len(read_study(study).measurements()), read_study(study).settings) == (90, result.settings)
    assert run_study(study, emin=2).energy_range[0] == 2


def test_changed_new_and_lost_files_are_named(project):
    study = write_study(xs.evaluate(xs.read(project / "data")), project)
    with (project / "data/A.csv").open("a") as file:
        file.write("2.0,4.4,0.1,A\n")
    (project / "data/C.csv").unlink()
    examples.write_table(project / "data/D.csv", examples.simulated(["D"]))
    (caution,) = input_cautions(run_study(study))
    assert "changed: A.csv; new: D.csv; no longer used: C.csv" in caution


def test_what_was_done_in_python_is_repeated_or_noticed(project):
    data = xs.read(project / "data")
    again = run_study(write_study(xs.evaluate(data.exclude("Q")), project))
    assert again.data.labels == ("A", "C")
    assert not input_cautions(again)
    study = write_study(xs.evaluate(data.replace(value=2 * data.value)), project)
    assert "changed in Python" in input_cautions(run_study(study))[0]


def test_arrays_and_functions_cannot_be_run(project):
    study = write_study(examples.awkward(), project)
    assert "# It cannot be run as it stands: the data came from arrays" in study.read_text("utf-8")
    with pytest.raises(xs.InputError, match=r"study\.toml cannot be run: the data came from arrays"):
        run_study(study)
    study.write_text('sources = "data"\nmodel = { kind = "function", description = "mine" }')
    assert "Python function" in study_text(read_study(study), project)
    with pytest.raises(xs.InputError, match="Python function"):
        run_study(study)
    assert len(run_study(study, model="none").data) == 90


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("emxa = 3", "did you mean 'emax'"),
        ('soruces = ["a"]', "did you mean 'sources'"),
        ("overrides.A = { relativ = 0.1 }", "did you mean 'relative'"),
        ("emin = -1", "emin: .*greater than 0"),
        ("emin = nan", "emin: "),
        ("sources = 3", "sources: "),
        ('sources = ["~\\u0000"]', "null"),
        ("\nemin = ", "line 2|end of document"),
        ("a = " + "[" * 5000, "recursion"),
        ("\udcff", "utf-8"),
    ],
)
def test_a_fault_gets_one_line_that_names_the_file(tmp_path, text, message):
    (tmp_path / "s.toml").write_text(text, errors="surrogateescape")
    with pytest.raises(xs.InputError, match=rf"s\.toml: .*({message})"):
        read_study(tmp_path / "s.toml")


def test_every_key_is_shown_and_every_example_is_valid(tmp_path):
    text = study_text(Study.parse({"fingerprint": ("a", "b")}), tmp_path)
    uncommented = tomllib.loads(re.sub(r"^# (?=\S+ = )", "", text, flags=re.MULTILINE))
    assert Study.parse(uncommented).model_fields_set == set(Study.model_fields)


@given(st.text(st.characters(codec="utf-8"), max_size=60), st.floats(1e-300, 1e300))
def test_any_name_and_number_survive_the_file(tmp_path_factory, name, number):
    model = {"kind": "optical", "levels": [[0.0, "0+"], [number, name]], "fit_betas": False}
    study = Study.parse({"exclude": [name] * 3, "overrides": {name: {"scale": number}}, "model": model})
    assert Study.parse(tomllib.loads(study_text(study, tmp_path_factory.getbasetemp()))) == study
