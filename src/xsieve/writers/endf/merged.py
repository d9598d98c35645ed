"""A library's complete material with an evaluation merged into it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from xsieve.version import __version__
from xsieve.writers.endf.covariances import REFUSED, Covered
from xsieve.writers.endf.description import span, text_lines
from xsieve.writers.endf.joining import AVERAGING_STEP, Window
from xsieve.writers.endf.library import MERGED, Material
from xsieve.writers.endf.merged_covariances import merged_covariances
from xsieve.writers.endf.merged_sums import MergedSums
from xsieve.writers.endf.numbering import LEVELS_OF, Place, parts_among
from xsieve.writers.endf.placing import Placed, Placing
from xsieve.writers.endf.quantities import Drawn, Quantity
from xsieve.writers.endf.records import HEADING, Covariances, Section, SectionKey, Tabulated, product_section
from xsieve.writers.endf.tables import Table, summed
from xsieve.writers.endf.tape import Contents

_NOTABLE_DEPARTURE = 0.03
_FIRST_COVARIANCE_FILE = 30


class Merged:
    def __init__(self, base: Material, quantities: Sequence[Quantity]) -> None:
        self.base, self.quantities, self.mat = base, quantities, base.mat
        self.title = f"{base.target} in {base.label}"
        self._placing = placing = Placing(base, quantities)
        self.top = placing.top
        self._sums = None
        if placing.ours:
            further = {mt: states.knots for mt, states in placing.states.items()}
            self._sums = MergedSums(
                placing.library, placing.ours, placing.emitters(), further, placing.complete
            )
        self.recommended = self.tabulated({quantity: quantity.table for quantity in quantities})
        self._placed = {Place(mt): placed for mt, placed in (placing.ours | placing.following).items()}
        for states in placing.states.values():
            self._placed |= states.ours
        self.notes = [f"Not merged, as {why}: {', '.join(names)}" for why, names in placing.left_out.items()]
        self.notes += self._departures()

    def tabulated(self, drawn: Drawn) -> Tabulated:
        changed = self._sums.changed(drawn) if self._sums else {}
        sections: Tabulated = {(3, mt): [state] for mt, (state, _) in changed.items()}
        for mt, states in self._placing.states.items():
            present = self._placing.library
            parts = [mt] if mt in present or mt in changed else parts_among(mt, present)
            ends = [end for part in parts if part in changed for end in changed[part][1]]
            if ends or states.ours:
                merged = self._channel(mt, sections) if ends else None
                sections[states.mf, mt] = states.changed(drawn, merged if states.channel else None, ends)
        return sections

    def _channel(self, mt: int, sections: Tabulated) -> Table:
        """The new cross section, from its parts if need be."""
        states = self._placing.library | {key[1]: found[0] for key, found in sections.items() if key[0] == 3}
        return (
            states[mt].table if mt in states else summed([states[n].table for n in parts_among(mt, states)])
        )

    def _has(self, place: Place) -> bool:
        return bool(place.product) or (3, place.mt) in self.recommended or place.mt in self._placing.library

    def _written(self, place: Place) -> Table | None:
        """None for a state that is given as a yield."""
        if not place.product:
            return self._channel(place.mt, self.recommended)
        return next((s.table for s in self.recommended.get((10, place.mt), ()) if s.place == place), None)

    @property
    def covered(self) -> list[Covered]:
        return [
            Covered(quantity, self.mat, place, written, window.low, window.high)
            for place, (quantity, window) in (self._placed | self._continua()).items()
            if place not in REFUSED and self._has(place) and (written := self._written(place))
        ]

    def _continua(self) -> dict[Place, Placed]:
        """What our levels leave of their channel. Samplers perturb the levels and then add them up."""
        ours, found = self._placing.ours, {}
        for mt in LEVELS_OF.keys() & ours.keys():
            (whole, window), continuum = ours[mt], LEVELS_OF[mt][-1]
            levels = tuple(ours[level][0].reaction for level in parts_among(mt, ours))
            if levels and continuum in self._placing.library:
                found[Place(continuum)] = replace(whole, less=levels), window
        return found

    def _departures(self) -> list[str]:
        """The base's thresholds, and the channels that we did not evaluate, can keep us from a curve."""
        found = []
        for place, (quantity, window) in self._placed.items():
            if (written := self._written(place)) is None:
                continue
            count = 2 + int(np.log(window.last / window.full) / (3 * AVERAGING_STEP))
            edges = np.geomspace(window.full, window.last, count)
            ours = quantity.table.averages(edges)
            large = ours > 0.02 * ours.max()
            departure = written.averages(edges)[large] / ours[large] - 1
            if large.any() and abs(worst := departure[np.abs(departure).argmax()]) > _NOTABLE_DEPARTURE:
                found.append(f"{quantity.reaction} by up to {worst:+.0%}")
        return [f"To fit the base's other channels, the file departs from {', '.join(found)}"] * bool(found)

    def contents(
        self, covariances: Mapping[Place, Covariances] | None, paragraphs: Sequence[str]
    ) -> Contents:
        """Without `covariances`, the base's go too."""
        others: dict[SectionKey, Section | None] = {}
        for mt, states in self._placing.states.items():
            if states.ours:
                products = self._products(states.mf, mt)
                if (8, mt) not in self.base.lines or products != self.base.section(8, mt):
                    others[8, mt] = products
                if states.mf == 10:
                    others[9, mt] = None
        if covariances is None:
            others |= {key: None for key in self.base.lines if key[0] >= _FIRST_COVARIANCE_FILE}
        else:
            spans = {item.place: (item.low, item.high) for item in self.covered if item.place in covariances}
            in_mf10 = {mt: found for (mf, mt), found in self.recommended.items() if mf == 10}
            others |= merged_covariances(self.base, covariances, spans, in_mf10)
        replaced = {HEADING, *others, *self.recommended}
        kept = {key: lines for key, lines in self.base.lines.items() if key not in replaced}
        theirs = list(self.base.heading.get("DESCRIPTION", {}).values())
        ours = text_lines(
            [*self._description(), *paragraphs, "", "The base's own description follows.", "=" * 66]
        )
        heading = self.base.heading | {"NMOD": self.base.heading["NMOD"] + 1}
        written = {key: section for key, section in others.items() if section}
        text = [*(theirs + [""] * 5)[:5], *ours, *theirs[5:]]
        return Contents(self.mat, heading, text, self.recommended, written, kept)

    def _products(self, mf: int, mt: int) -> Section:
        states = self.recommended[mf, mt]
        if (8, mt) not in self.base.lines:
            return product_section(mf, states)
        section = self.base.section(8, mt)
        listed = {Place(mt, round(r["ZAP"]), r["LFS"]): r for r in section.get("subsection", {}).values()}
        places = {state.place for state in states}
        if places <= listed.keys():
            records = (r | {"LMF": mf} if place in places else r for place, r in listed.items())
            return section | {"subsection": dict(enumerate(records, 1))}
        products = {place.product for place in places}
        return product_section(
            mf, states, [r for place, r in listed.items() if place.product not in products]
        )

    def _description(self) -> list[str]:
        paragraphs = [
            f"{MERGED} of {self.base.target}, made with xsieve {__version__}.",
            f"The base is {self.base.label} ({self.base.path.name}). These cross sections are replaced, and "
            "their covariances with them. Where the base fluctuates, its fine structure stays around the new "
            "average. Resonances, distributions and Q values are the base's.",
        ]
        paragraphs += [
            self._change(place, *placed) for place, placed in sorted(self._placed.items()) if self._has(place)
        ]
        scaled = {mt for found in (self._sums.scaled.values() if self._sums else ()) for mt in found}
        own = {(3, mt) for mt in scaled} | {(10 if p.product else 3, p.mt) for p in self._placed}
        if sums := [f"MF{mf} MT{mt}" for mf, mt in sorted(self.recommended.keys() - own) if mf != 9]:
            paragraphs.append(f"Made consistent with them: {', '.join(sums)}.")
        return paragraphs + [f"{note}." for note in self.notes]

    def _change(self, place: Place, quantity: Quantity, window: Window) -> str:
        name = str(place) if self._written(place) else str(place).replace("MF10", "MF9")
        text = f"{name}: {quantity.name} {span(window.low, window.high)}."
        for start, end in (window[:2], window[2:]):
            if end > start:
                text += f" It is joined to the base's {span(start, end)}."
        if place.product:
            held = self._placing.states[place.mt].extended
            text += " Beyond that, its share of the channel is held constant." * held
        elif place.mt in self._placing.following:
            text += " It follows from the sum rules."
        elif self._sums and (scaled := self._sums.scaled[place.mt]) not in ([], [place.mt]):
            text += f" MT{', '.join(map(str, scaled))} scaled to meet it."
        return text + quantity.basis(window.low, window.high)
