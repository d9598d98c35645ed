"""Many evaluations at once, on local cores or any executor."""

from xsieve.batch.cluster import dask_executor
from xsieve.batch.outcomes import Batch, Outcome
from xsieve.batch.running import run_batch

__all__ = ["Batch", "Outcome", "dask_executor", "run_batch"]
