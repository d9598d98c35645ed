"""A stand-in for CoH3: it prints simulated cross sections, known in closed form, in the program's layout."""

import sys


def total(energy, ov):
    return 3 + ov**2 / energy


def two_neutron(energy, density):
    return 0.1 * max(energy - 10.4, 0) * density ** (energy / 10)


def block(energy, total_mb, productions=None):
    def head(title):
        return [f"#{'.' * 72}/  025-055Mn //{energy:11.6f}", f"#{title:>98}"]

    lines = head("TOTAL REACTION CROSS SECTION")
    lines += [
        "#                Total    Elastic   Reaction",
        f"  Sigma[mb]{total_mb:11.4e} 1.0000e+03 2.0000e+03",
    ]
    if productions is not None:
        lines += [*head("SUM OF PRECOMPOUND EMISSION"), "  Sigma[mb] 1.1111e+02 2.0000e+03 5.5555e-02"]
        for nucleus, ground in (("025-055Mn", 300.0), ("023-052V ", 7.0)):
            lines += [
                *head("DISCRETE LEVEL POPULATION"),
                f"#            {nucleus}",
                "#   Ex[MeV]     JP  ...",
            ]
            lines += [
                f"   0.000000    2.5-    1.0000e+00{ground:11.4e}",
                "   0.100000    3.5-    9.0000e-01 5.0000e+01",
            ]
        lines += [
            *head("INDIVIDUAL GROUND STATE PRODUCTION"),
            "#             Residual  Prod.[mb] ...",
            "#  n p a d t h",
        ]
        lines += [
            f" Production  023-052V {mb:11.4e}  -10.00000   {counts}" for counts, mb in productions.items()
        ]
        lines.append("                   sum 2.0000e+03")
    return "\n".join(lines) + "\n"


def main(log):
    deck = sys.stdin.read()
    with open(log, "a") as file:  # noqa: PTH123  (importing pathlib would slow every run)
        file.write(deck)
    cards = [(line[:9].strip(), line[10:].split()) for line in deck.splitlines()]
    last = {keyword: float(words[-1]) for keyword, words in cards if keyword.startswith(("tweak", "target"))}
    for energy in (float(words[0]) for keyword, words in cards if keyword == "energy"):
        productions = {"2 0 0 0 0 0": 1e3 * two_neutron(energy, last.get("tweakLD", 1))}
        millibarn = 1e3 * total(energy, last.get("tweakOV", 1)) * last["target"] / 55
        print(block(energy, millibarn, productions if "HFS" in deck else None), end="")


if __name__ == "__main__":
    main(sys.argv[1])
