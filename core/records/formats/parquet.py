"""Parquet."""

import pyarrow.parquet as pq

from sentopic.core.records.files import File
from sentopic.core.records.record import BadRecord, Record, Records

_ROWS_AT_ONCE = 128


def read(file: File) -> Records:
    with file.open_seekable() as stream:
        table = pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
        file.require_modest(sum(table.metadata.row_group(i).total_byte_size for i in range(table.num_row_groups)))
        number = 0
        for batch in table.iter_batches(_ROWS_AT_ONCE, use_threads=False):
            try:
                yield from [Record(number + place, row) for place, row in enumerate(batch.to_pylist(), start=1)]
            except (ValueError, OverflowError):  # a value that Python cannot hold, such as a date in the year 60000
                for place in range(len(batch)):
                    try:
                        yield Record(number + place + 1, batch.slice(place, 1).to_pylist()[0])
                    except (ValueError, OverflowError) as error:
                        yield BadRecord(number + place + 1, f"it has a value that cannot be read ({error})")
            number += len(batch)
