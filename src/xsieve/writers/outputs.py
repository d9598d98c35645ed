"""Everything that an evaluation leaves in its folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from xsieve.evaluation.result import Evaluation
from xsieve.files import PathLike, write_text
from xsieve.writers.figures.evaluation import evaluation_figure
from xsieve.writers.figures.style import save_figure
from xsieve.writers.overlay import Overlay
from xsieve.writers.staging import Writer, write_together
from xsieve.writers.summary import cell_columns, ledger_columns, summary_json
from xsieve.writers.tables import write_csv

__all__ = ["Overlay", "Written", "write_outputs"]


class Written(NamedTuple):
    folder: Path
    files: tuple[str, ...]
    notes: tuple[str, ...]
    """What was skipped or set aside, and why."""

    def __str__(self) -> str:
        return "\n".join([*self.notes, f"Wrote to {self.folder}: {', '.join(self.files)}"])


def write_outputs(
    result: Evaluation,
    folder: PathLike,
    *,
    overlays: Sequence[Overlay] = (),
    figure_formats: Sequence[str] = (),
) -> Written:
    writers: dict[str, Writer] = {
        "evaluation.csv": lambda path: write_csv(path, result.to_dict()),
        "summary.json": lambda path: write_text(path, summary_json(result)),
        "ledger.csv": lambda path: write_csv(path, ledger_columns(result)),
        "cells.csv": lambda path: write_csv(path, cell_columns(result)),
        "evaluation.png": lambda path: save_figure(evaluation_figure(result, overlays), path),
    }
    notes = write_together(Path(folder), writers, [source.path for source in result.data.origin.sources])
    return Written(Path(folder), tuple(writers), tuple(notes))
