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


def packed(table: pa.Table) -> pa.Table:
    """With each embedding as one value. Parquet would decode a list of bytes number by number."""
    if "embedding" not in table.column_names or table["embedding"].type.value_type != pa.int8():
        return table
    codes = np.ascontiguousarray(as_matrix(table["embedding"]))
    return _with_embeddings(
        table, pa.Array.from_buffers(pa.binary(codes.shape[1]), len(codes), [None, pa.py_buffer(codes)])
    )


def unpacked(table: pa.Table) -> pa.Table:
    """The inverse of `packed`, without a copy. Up to format version 4, files hold lists."""
    if "embedding" not in table.column_names or not pa.types.is_fixed_size_binary(table["embedding"].type):
        return table
    width = table["embedding"].type.byte_width
    codes = (
        np.frombuffer(chunk.buffers()[1], np.int8, len(chunk) * width, chunk.offset * width)
        for chunk in table["embedding"].chunks
    )
    lists = [as_column(own.reshape(-1, width)) for own in codes]
    return _with_embeddings(table, pa.chunked_array(lists, pa.list_(pa.int8(), width)))


def _with_embeddings(table: pa.Table, column: pa.Array | pa.ChunkedArray) -> pa.Table:
    return table.set_column(table.column_names.index("embedding"), "embedding", column)


def as_column(matrix: NDArray[Any]) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1])


def as_matrix(column: pa.ChunkedArray) -> NDArray[Any]:
    whole = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()  # which always copies
    values: NDArray[Any] = whole.flatten().to_numpy()
    return values.reshape(len(column), column.type.list_size)
