"""Batch jobs on Ray Data. It needs `pip install tensorling[ray]`."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import ray
from numpy.typing import NDArray

from ._errors import InvalidError
from ._model import Model, load

__all__ = ["Predictor"]

Batch = Mapping[str, NDArray[Any]]


def _cores() -> int | None:
    """Those that Ray has given this worker, or None outside a worker."""
    if not ray.is_initialized() or (context := ray.get_runtime_context()).get_task_id() is None:
        return None
    return min(256, max(1, int(context.get_assigned_resources().get("CPU", 1))))


class Predictor:
    """For `map_batches`, which makes one in each worker. It has as many threads as the worker has CPUs.

        dataset.map_batches(Predictor, fn_constructor_args=[tensorling.load(path)], batch_size=64, num_cpus=2)

    A batch comes back with the model's outputs in place of its inputs, and with its other columns.

    Args:
        model: A `Model`, which travels to the workers with its files, or a path that each worker has.
        inputs: The column for each of the model's inputs. The default is the column with the input's name.
        outputs: The outputs, tensors or blobs that become columns. The default is the model's outputs.
    """

    def __init__(
        self,
        model: Model | str | os.PathLike[str],
        inputs: Mapping[str, str] | None = None,
        outputs: Sequence[str] | None = None,
    ) -> None:
        self.threads = _cores()
        self.model = model.copy(threads=self.threads) if isinstance(model, Model) else load(model, threads=self.threads)
        self._columns = dict(inputs or {port.name: port.name for port in self.model.inputs})
        self._outputs = outputs
        fixed = [port.shape[0] for port in self.model.inputs if port.name in self._columns and port.shape]
        self._rows_per_run = next(filter(None, fixed), None)

    def __call__(self, batch: Batch) -> dict[str, NDArray[Any]]:
        if missing := [column for column in self._columns.values() if column not in batch]:
            raise InvalidError(f"the model needs the columns {missing}, and the batch has {list(batch)}")
        results = self.predict({name: batch[column] for name, column in self._columns.items()})
        return {column: values for column, values in batch.items() if column not in self._columns.values()} | results

    def predict(self, feeds: Batch) -> dict[str, NDArray[Any]]:
        """As `Model.run`, for any number of rows. A model with a fixed batch size gets them in pieces of that size."""
        counts = {len(values) for values in feeds.values()}
        if len(counts) != 1:
            raise InvalidError(f"expected inputs with one number of rows, and got {sorted(counts)}")
        rows = counts.pop()
        step = self._rows_per_run or max(rows, 1)
        pieces = [self._run(feeds, start, step) for start in range(0, max(rows, 1), step)]
        if len(pieces) == 1:
            return {name: values[:rows] for name, values in pieces[0].items()}
        return {name: np.concatenate([piece[name] for piece in pieces])[:rows] for name in pieces[0]}

    def _run(self, feeds: Batch, start: int, rows: int) -> dict[str, NDArray[Any]]:
        piece = {name: values[start : start + rows] for name, values in feeds.items()}
        # A short piece is filled up by repeating it.
        piece = {name: x if len(x) == rows else np.resize(x, (rows, *x.shape[1:])) for name, x in piece.items()}
        results = self.model.run(piece, self._outputs)
        for name, values in results.items():
            if values.shape[:1] != (rows,):
                raise InvalidError(f'output "{name}" has the shape {list(values.shape)}, expected {rows} rows')
        return results
