import pytest

from xsieve import InputError, Reaction
from xsieve.batch.patterns import matcher

NAMES = [
    "Al-27(n,tot)", "S-32(n,tot)", "Fe-56(n,tot)", "Fe-56(n,np)", "Fe-56(n,x)He-4", "Nb-93(n,2n)",
    "Nb-93(n,2n)m", "Sn-nat(n,tot)", "Sn-118(n,tot)", "Sn-124(n,tot)", "Sn-124(n,2n)",
]  # fmt: skip
TIN = ["Sn-nat(n,tot)", "Sn-118(n,tot)", "Sn-124(n,tot)"]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        *((f"{target}(n,tot)", TIN) for target in ("Sn-*", "sn*", "*Sn", "50-SN-*", "tin-*", " Sn * ")),
        ("Sn-* ( N , Total )", TIN),
        ("S*(n,tot)", ["S-32(n,tot)"]),
        ("Sn-12?(n,tot)", ["Sn-124(n,tot)"]),
        ("*-nat(n,tot)", ["Al-27(n,tot)", "Sn-nat(n,tot)"]),
        ("*(n,2n)", ["Nb-93(n,2n)", "Sn-124(n,2n)"]),
        ("*(n,2n)m", ["Nb-93(n,2n)m"]),
        ("Nb(n,2n)*", ["Nb-93(n,2n)", "Nb-93(n,2n)m"]),
        ("*(n,p+n)", ["Fe-56(n,np)"]),
        ("*(n,x)He-4", ["Fe-56(n,x)He-4"]),
        ("56fe(n,*)", ["Fe-56(n,tot)", "Fe-56(n,np)", "Fe-56(n,x)He-4"]),
        ("124Sn(n,total)", ["Sn-124(n,tot)"]),
        ("*(n,*)*", NAMES),
    ],
)
def test_patterns_match(pattern, expected):
    assert [name for name in NAMES if matcher(pattern)(Reaction.parse(name))] == expected


@pytest.mark.parametrize(
    "pattern",
    ["*", "Sn-*", "*(p,n)", "Xx-*(n,tot)", "51-Sn-*(n,tot)", "*(n,toot)", "*(n,tot)junk", "", "a.txt"],
)
def test_bad_patterns_are_refused(pattern):
    with pytest.raises(InputError):
        matcher(pattern)
