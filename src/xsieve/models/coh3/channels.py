"""For each reaction: what CoH3 must calculate, which numbers it is made of, and what is worth tweaking."""

from xsieve.models.coh3.deck import POTENTIALS, Decay
from xsieve.models.coh3.output import Printed
from xsieve.models.protocol import Parameter
from xsieve.models.tweaks import TWEAKS
from xsieve.nuclear.nuclide import Nuclide
from xsieve.nuclear.reaction import Reaction, count_ejectiles
from xsieve.support.errors import InputError

# As in CoH3's own defaults: from here on charged particles hardly compete, yet would take most of the time.
_FIRST_HEAVY_ELEMENT = 60
_FIRST_FISSILE_ELEMENT = 89
_ONE_NEUTRON = "1 0 0 0 0 0"
# The reactions that are not a list of emitted particles, as signed sums of what is printed.
_SUMS = {
    "tot": {"total": 1},
    "el": {"shape_elastic": 1, "compound_elastic": 1},
    "non": {"reaction": 1, "compound_elastic": -1},
    "inl": {_ONE_NEUTRON: 1, "compound_elastic": -1},
    "g": {"0 0 0 0 0 0": 1},
}
_WIDTHS = {"LD": 0.08, "SD": 0.2, "TJ": 0.4, "DSDV": 0.3} | {tweak.name: tweak.width for tweak in TWEAKS}


def decay_for(reaction: Reaction) -> Decay | None:
    """None where the optical model is enough. Raises `InputError` for what these decks cannot give."""
    emitted = _emitted(reaction)
    if reaction.projectile != "n":
        raise InputError(f"the CoH3 model is for incident neutrons, so it cannot give {reaction}")
    if reaction.state or reaction.feeding or reaction.level is not None:
        raise InputError(f"the CoH3 model gives whole channels, not a state, level or sum as in {reaction}")
    if reaction.channel == "tot":
        return None
    if reaction.channel not in _SUMS and not emitted:
        raise InputError(
            f"the CoH3 model cannot give {reaction}; it has {', '.join(_SUMS)}, 2n, p, a and the like"
        )
    if reaction.target.z >= _FIRST_FISSILE_ELEMENT:
        raise InputError(f"the CoH3 model has no fission barriers, which {reaction} needs")
    competing = "npa" if reaction.target.z < _FIRST_HEAVY_ELEMENT else "n"
    particles = "".join(letter for letter in POTENTIALS if letter in competing or letter in emitted)
    # One emission more than the channel's, so that its product can still decay; later ones cannot feed it.
    return Decay(particles, max(sum(emitted.values()), 1) + 1, capture=reaction.channel == "g")


def cross_section(reaction: Reaction, printed: Printed) -> float:
    emitted = _emitted(reaction)
    terms = _SUMS.get(reaction.channel) or {" ".join(str(emitted.get(letter, 0)) for letter in POTENTIALS): 1}
    # A closed channel is not printed.
    return sum(sign * printed.get(name, 0.0) for name, sign in terms.items())


def default_parameters(reaction: Reaction) -> tuple[Parameter, ...]:
    """The few tweaks that move the reaction most; a natural element's are its commonest isotope's."""
    if reaction.channel in ("tot", "el", "non"):
        return TWEAKS
    isotopes = reaction.target.isotopes
    main = max(isotopes, key=lambda isotope: isotopes[isotope])
    target, compound = _label(main), _label(Nuclide(main.z, main.a + 1))
    names = [f"LD_{target}"]
    if (product := Reaction(main, reaction.channel).product) and product != main:
        names.append(f"LD_{_label(product)}")
    emitted = _emitted(reaction)
    if reaction.channel == "g":
        names += [f"TJ_{compound}_g", "DSDV", "OW"]
    elif charged := [letter for letter in emitted if letter != "n"]:
        for letter in charged:
            names += [f"TJ_{compound}_{letter}", f"ORV_{letter}"]
        names.append("SD_p" if "p" in emitted else "SD_n")
    else:
        names += ["SD_n", "ORV", "OW"]
    return tuple(Parameter(name, 1.0, _WIDTHS[name.partition("_")[0]]) for name in names)


def _emitted(reaction: Reaction) -> dict[str, int]:
    return {particle[0]: count for particle, count in count_ejectiles(reaction.channel).items()}


def _label(nuclide: Nuclide) -> str:
    return f"{nuclide.symbol}{nuclide.a}"
