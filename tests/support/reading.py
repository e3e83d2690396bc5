"""Reading a file that is held in memory."""

import io

from sentopic.core.errors import UnreadableFile
from sentopic.core.records.archive import Outcome, read_source
from sentopic.core.records.articles import ReadOptions
from sentopic.core.records.files import stored_file


def read(name, content, **options):
    """The articles and bad records of a file with this name and content."""
    data = content.encode() if isinstance(content, str) else content
    file = stored_file(f"/news/{name}", len(data), lambda: io.BytesIO(data))
    results = []
    for _, found in read_source(file, ReadOptions(**options)):
        if not isinstance(found, Outcome):
            results.append(found)
        elif found.problem:
            raise UnreadableFile(found.problem)
    return results


def texts(results):
    """With the reason in place of each bad record."""
    return [result["text"] if isinstance(result, dict) else result.reason for result in results]
