"""Parquet files of NumPy rows, written and read a piece at a time."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from types import TracebackType

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

Batch = dict[str, np.ndarray]
"""Columns, with rows along the first axis."""
_BATCH_BYTES = 4 << 20
_BATCH_ROWS = 1024


class TableWriter:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._writer: pq.ParquetWriter | None = None
        self._rows: list[Mapping[str, np.ndarray]] = []

    def add_row(self, row: Mapping[str, np.ndarray]) -> None:
        self._rows.append(row)
        row_bytes = sum(values.nbytes for values in row.values())
        if len(self._rows) >= min(_BATCH_ROWS, _BATCH_BYTES / row_bytes):
            self._flush()

    def add_batch(self, batch: Batch) -> None:
        table = pa.table({key: _column(values) for key, values in batch.items()})
        if self._writer is None:
            self._writer = pq.ParquetWriter(self._path, table.schema, compression="zstd")
        self._writer.write_table(table)

    def __enter__(self) -> "TableWriter":
        return self

    def __exit__(self, kind: type | None, _: object, __: TracebackType | None) -> None:
        try:
            if kind is None:
                self._flush()
        finally:
            if self._writer:
                self._writer.close()

    def _flush(self) -> None:
        if rows := self._rows:
            self._rows = []
            self.add_batch({key: np.stack([row[key] for row in rows]) for key in rows[0]})


def batches_of(path: Path, columns: list[str] | None = None) -> Iterator[Batch]:
    with pq.ParquetFile(path) as file:
        for group in range(file.num_row_groups):
            table = file.read_row_group(group, columns, use_threads=False)
            yield {key: _array(table[key].combine_chunks()) for key in table.column_names}


def rows_of(path: Path) -> Iterator[Batch]:
    for batch in batches_of(path):
        for values in zip(*batch.values(), strict=True):
            yield dict(zip(batch, values, strict=True))


def _column(values: np.ndarray) -> pa.Array:
    """In the types that LeRobot's loader expects: fixed lists for vectors, lists for pictures."""
    column = pa.array(values.ravel())
    if values.ndim == 2:
        return pa.FixedSizeListArray.from_arrays(column, values.shape[1])
    for size in values.shape[:0:-1]:
        column = pa.ListArray.from_arrays(
            np.arange(0, len(column) + 1, size, dtype=np.int32), column
        )
    return column


def _array(column: pa.Array) -> np.ndarray:
    shape = [len(column)]
    while isinstance(column, pa.FixedSizeListArray | pa.ListArray):
        rows, column = len(column), column.flatten()
        shape.append(len(column) // rows)
    return column.to_numpy(zero_copy_only=False).reshape(shape)
