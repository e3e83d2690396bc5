"""Source files, opened for the readers."""

import io
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

from sentopic.core.records.files import File, Opener, stored_file
from sentopic.infra.locations import filesystem, is_s3
from sentopic.infra.sources import SourceFile

_FETCHED_WHOLE = 2**20
_FILES_AHEAD, _REQUESTS_AT_ONCE = 128, 16


def fetched(sources: Sequence[SourceFile]) -> Generator[File, None, None]:
    """Large files stream. Small ones are fetched once, and from S3 side by side, since each costs a round trip."""
    pool = ThreadPoolExecutor(_REQUESTS_AT_ONCE)
    try:
        for start in range(0, len(sources), _FILES_AHEAD):
            ahead = sources[start : start + _FILES_AHEAD]
            yield from [stored_file(source.address, source.size, _opener(source, pool)) for source in ahead]
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # in an outage, each request would wait for its time-out


def _opener(source: SourceFile, pool: ThreadPoolExecutor) -> Opener:
    files = filesystem(source.address)
    if source.size > _FETCHED_WHOLE:
        return partial(files.open, source.address)
    fetch: Callable[[], bytes] = partial(files.cat_file, source.address)
    content = pool.submit(fetch).result if is_s3(source.address) else cache(fetch)
    return lambda: io.BytesIO(content())
