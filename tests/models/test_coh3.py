"""The CoH3 model without the program."""

import json
import pickle
import sys

import numpy as np
import pytest

from tests.models import fake_coh
from xsieve.models.coh3 import Coh3Model, tweak_lines
from xsieve.models.coh3.channels import cross_section
from xsieve.models.coh3.output import parse_output
from xsieve.models.optical.model import OpticalModel
from xsieve.models.protocol import Model, Parameter
from xsieve.models.registry import model_from_settings
from xsieve.nuclear.reaction import Reaction
from xsieve.support.errors import InputError, XsieveError

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in programs are shell scripts")

PRODUCTIONS = {
    "0 0 0 0 0 0": 1.5,
    "1 0 0 0 0 0": 900,
    "0 1 0 0 0 0": 40,
    "0 0 1 0 0 0": 30,
    "2 0 0 0 0 0": 800,
    "1 1 0 0 0 0": 20,
    "0 0 0 0 0 1": 1e-9,
}
DENSITY = [Parameter("LD_Mn55", 1.0, 0.08)]


@pytest.fixture
def script(tmp_path):
    def write(body):
        (tmp_path / "coh").write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / "coh").chmod(0o755)
        return tmp_path / "coh"

    return write


@pytest.fixture
def decks(script, tmp_path, monkeypatch):
    """Make the stand-in the program, and give the decks that it has received so far."""
    log = tmp_path / "decks"
    log.touch()
    monkeypatch.setenv(
        "XSIEVE_COH", str(script(f"exec '{sys.executable}' -IS '{fake_coh.__file__}' '{log}'"))
    )
    return lambda: log.read_text().split("BEGIN")[1:]


def test_tweak_lines_are_grouped_by_section():
    factors = {
        "LD_Mn55": 1.05,
        "OV": 1.0123456,
        "M2": 0.9,
        "ORV_a": 1,
        "TJ_Mn56_p": 2,
        "SD_n": 1.1,
        "b\n2": 0.24,
    }
    assert tweak_lines(factors).splitlines() == [
        "# in the DATA section",
        "tweakOV  : n 1.012346",
        "tweakORV : a 1",
        "# in the PREEQ section",
        "tweakM2  : 0.9",
        "tweakSD  : n 1.1",
        "# in the HFS section",
        "tweakLD  : 25 55 1.05",
        "tweakTJ  : 25 56 p 2",
        r"# not a tweak: 'b\n2' = 0.24",
    ]


@pytest.mark.parametrize(
    ("channel", "barn"),
    {"tot": 3, "el": 1.3, "non": 1.7, "inl": 0.6, "g": 0.0015, "p": 0.04, "a": 0.03, "2n": 0.8,
     "np": 0.02, "he3": 1e-12, "3n": 0}.items(),
)  # fmt: skip
def test_each_channel_is_read_from_the_output(channel, barn):
    _, printed = parse_output(fake_coh.block(1, 9e3, {}) + fake_coh.block(14, 3e3, PRODUCTIONS))
    assert cross_section(Reaction.parse(f"Mn-55(n,{channel})"), printed) == pytest.approx(
        barn, abs=0, rel=1e-9
    )


def test_a_total_comes_back_in_the_order_asked_from_decks_that_the_program_takes(decks):
    energy = np.random.default_rng(0).permutation([*np.geomspace(0.1, 20, 150), 20])
    np.testing.assert_allclose(
        Coh3Model("Mn-55(n,tot)").values(energy, {"OV": 1.1}), fake_coh.total(energy, 1.1), 5e-5
    )
    assert sorted(deck.count("energy") for deck in decks()) == [51, 99]
    assert not any("HFS" in deck for deck in decks())


def test_the_jacobian_of_a_total_survives_five_digits(decks):
    energy = np.array([0.1, 0.3, 1])
    _, jacobian = Coh3Model("Mn-55(n,tot)").values_and_jacobian(energy, {"OV": 1.1})
    np.testing.assert_allclose(jacobian, np.outer(2.2 / energy, [1, 0, 0, 0, 0, 0]), rtol=0.01)


def test_a_natural_element_is_the_sum_of_its_isotopes(decks):
    assert Coh3Model("Cu-nat(n,tot)").values([1], {}) == pytest.approx([4 * 63.617 / 55], rel=1e-4)


@pytest.mark.parametrize("exact", [False, True])
def test_a_threshold_reaction_and_its_jacobian(decks, exact):
    model, energy = Coh3Model("Mn-55(n,2n)", parameters=DENSITY, exact=exact), np.array([5, 12.1, 14, 22.2])
    values, jacobian = model.values_and_jacobian(energy, {"LD_Mn55": 1.1})
    expected = np.array([fake_coh.two_neutron(e, 1.1) for e in energy])
    np.testing.assert_allclose(values, expected, rtol=5e-5 if exact else 1e-3)
    np.testing.assert_allclose(jacobian[:, 0], expected * energy / 10 / 1.1, rtol=0.02)
    assert not any("energy   : 5\n" in deck for deck in decks())


def test_closed_channels_and_repeated_decks_cost_no_run(decks):
    model = Coh3Model("Mn-55(n,2n)", parameters=DENSITY)
    values, jacobian = model.values_and_jacobian([1, model.reaction.threshold], {"LD_Mn55": 1.1})
    assert not (values.any() or jacobian.any() or decks())
    first, runs = model.values_and_jacobian([13, 14], {"LD_Mn55": 1.1})[0], len(decks())
    assert pickle.loads(pickle.dumps(model)).values([14], {"LD_Mn55": 1.1}) == first[1]
    assert len(decks()) == len(set(decks())) == runs


def test_a_damaged_cache_and_a_new_program_are_run_again(decks, script, tmp_path, monkeypatch):
    monkeypatch.setenv("XSIEVE_HOME", str(tmp_path / "home"))
    model = Coh3Model("Mn-55(n,tot)")
    model.values([1], {})
    (kept,) = (tmp_path / "home/coh3").iterdir()
    kept.write_text("[{")
    assert model.values([1], {}) == [4] and len(decks()) == 2
    script(f"cat <<END\n{fake_coh.block(1, 7e3)}END")
    assert model.values([1], {}) == [7]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            "echo 'ERROR     : [levels] no such file' >&2; exit 3",
            r"failed with status 3: ERROR : \[levels\] no such",
        ),
        ("echo thinking >&2; exec sleep 30", "stopped at its time limit of 1 s: thinking"),
        ("echo hello", "has 0 of the 1 energies"),
        ("echo TOTAL REACTION CROSS SECTION", "incomplete"),
        (f"cat <<END\n{fake_coh.block(14, 3e3, PRODUCTIONS)[:-40]}\nEND", "lacks the tables"),
    ],
    ids=["fails", "hangs", "another program", "cut short", "cut short later"],
)
def test_a_program_that_does_not_answer_is_reported_in_its_own_words(script, body, message):
    with pytest.raises(XsieveError, match=message) as caught:
        Coh3Model("Mn-55(n,2n)", program=script(body), timeout=1).values([14], {})
    assert not isinstance(caught.value, InputError)  # a fit would retry that with a shorter step


def test_a_missing_program_matters_only_when_it_is_needed(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("XSIEVE_COH", raising=False)
    model = Coh3Model("Mn-55(n,2n)")
    with pytest.raises(XsieveError, match="cannot find the CoH3 program 'coh'; put coh on PATH"):
        model.values([14], {})


def test_no_number_is_blamed_on_the_tweaks(script):
    program = script(f"cat <<END\n{fake_coh.block(1, float('nan'))}END")
    with pytest.raises(InputError, match="no number at 1 MeV"):
        Coh3Model("Mn-55(n,tot)", program=program).values([1], {})


@pytest.mark.parametrize("channel", ["tot", "el", "inl", "g", "2n", "p", "a", "np", "d"])
@pytest.mark.parametrize("target", ["Mn-55", "Cu-nat"])
def test_settings_rebuild_the_model_without_the_program(target, channel):
    model = Coh3Model(f"{target}(n,{channel})", program="/somewhere/coh", exact=True)
    text = json.dumps(model.settings)
    rebuilt = model_from_settings(json.loads(text))
    assert isinstance(rebuilt, Model) and "somewhere" not in text and rebuilt.program is None
    assert (rebuilt.reaction, rebuilt.parameters, rebuilt.exact) == (model.reaction, model.parameters, True)


def test_settings_rebuild_the_optical_model():
    settings = OpticalModel("Sn-124", convention="kd03").settings
    assert model_from_settings(settings).settings == settings


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"program": "/bin/true"}, "cannot choose the CoH3 program"),
        ({"kind": "coh"}, "did you mean 'coh3'"),
        ({"prior": {}}, "did you mean 'priors'"),
        ({"exact": "no"}, "true or false"),
        ({"priors": {"OV": 1}}, "must be like"),
        ({"priors": {"OV": [1, 0]}}, "positive width"),
        ({"priors": {"OV\nmassfile : x": [1, 1]}}, "not a CoH3 tweak"),
        ({"priors": {"LD_Xx55": [1, 1]}}, "unknown nuclide"),
        ({"priors": {"DSDV": [1, 1]}}, "no effect"),
        ({"reaction": "Nb-93(n,2n)m"}, "whole channels"),
        ({"reaction": "Fe-56(n,n1)"}, "whole channels"),
        ({"reaction": "Cu-63(p,n)"}, "for incident neutrons"),
        ({"reaction": "Pb-208(n,f)"}, "cannot give"),
        ({"reaction": "U-238(n,2n)"}, "no fission barriers"),
    ],
)
def test_bad_settings_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        model_from_settings({"kind": "coh3", "reaction": "Mn-55(n,2n)"} | change)


@pytest.mark.parametrize(
    ("energy", "tweaks", "message"),
    [(60, {}, "outside"), (14, {"OW": -1}, "must be from"),
     (14, {"OW": np.nan}, "must be from"), (14, {"LD_Mn5": 1}, "unknown parameter")],
)  # fmt: skip
def test_bad_arguments_are_refused(energy, tweaks, message):
    with pytest.raises(InputError, match=message):
        Coh3Model("Mn-55(n,2n)").values([energy], tweaks)
