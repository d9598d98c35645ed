"""A result as plain values, for summary.json and the CSV files."""

import json
import math
from dataclasses import asdict, fields
from typing import Any

from xsieve.evaluation.records import LedgerRow
from xsieve.evaluation.result import Evaluation


def summary_json(result: Evaluation) -> str:
    """Strict JSON: a number that is not finite becomes null."""
    fitted, origin, element = result.parameters, result.data.origin, result.element
    columns = {
        key: getattr(fitted, key).tolist() for key in ("value", "uncertainty", "prior", "prior_width", "pull")
    }
    summary = {
        "reaction": result.reaction and str(result.reaction),
        "valid": result.valid,
        "verdict": result.verdict,
        "reasons": result.reasons,
        "method": result.method,
        "energy_range_mev": result.energy_range,
        "points": len(result.data),
        "datasets": len(result.data.labels),
        "cells": len(result.cells.value),
        "chi_square_per_cell": result.chi_square,
        "median_relative_uncertainty": result.median_uncertainty,
        "parameters": {
            name: {key: column[index] for key, column in columns.items()}
            for index, name in enumerate(fitted.names)
        },
        "parameter_correlation": fitted.correlation.tolist(),
        "model": result.model_settings,
        "checks": [asdict(check) for check in result.checks],
        "ledger": [vars(row) for row in result.ledger],
        "element": element
        and {
            "reaction": element.reaction,
            "used": element.used,
            "ledger": [vars(row) for row in element.ledger],
        },
        "validation": [vars(row) for row in result.validation],
        "settings": result.settings.model_dump(),
        "inputs": [asdict(source) for source in origin.inputs(result.settings.element)],
        "library": origin.library or None,
        "versions": result.versions,
    }
    return json.dumps(_finite(summary), indent=2, allow_nan=False) + "\n"


def _finite(item: Any) -> Any:
    if isinstance(item, dict):
        return {key: _finite(value) for key, value in item.items()}
    if isinstance(item, list | tuple):
        return [_finite(value) for value in item]
    return None if isinstance(item, float) and not math.isfinite(item) else item


def ledger_columns(result: Evaluation) -> dict[str, Any]:
    columns = {field.name: [getattr(row, field.name) for row in result.ledger] for field in fields(LedgerRow)}
    return columns | {"notes": ["; ".join(row.notes) for row in result.ledger]}


def cell_columns(result: Evaluation) -> dict[str, Any]:
    cells = result.cells
    return {
        "energy_mev": cells.energy,
        "value_b": cells.value,
        "uncertainty_b": cells.uncertainty,
        "dataset": cells.dataset,
        "fitted_b": cells.fitted,
        "outlier": cells.outlier,
    }
