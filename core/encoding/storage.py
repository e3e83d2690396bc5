"""Embeddings as stored: one signed byte per dimension and one scale per sentence, uncentred."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def quantise(vectors: NDArray[np.float32]) -> pa.Table:
    """(sentences, dimensions) -> a table in which `embedding * scale` gives each row back."""
    scales = np.abs(vectors).max(axis=1) / 127
    codes = np.rint(vectors / np.where(scales > 0, scales, 1)[:, None]).astype(np.int8)
    return pa.table({"embedding": as_column(codes), "scale": scales})


def as_column(matrix: NDArray[Any]) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1])


def as_matrix(column: pa.ChunkedArray) -> NDArray[Any]:
    values: NDArray[Any] = column.combine_chunks().flatten().to_numpy()
    return values.reshape(len(column), column.type.list_size)
