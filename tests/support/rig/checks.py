"""What must hold whatever goes wrong."""

import os
import re
import time
from collections import Counter
from pathlib import Path

from sentopic import Results
from sentopic.core.tables import PUBLISHED
from sentopic.infra.cleanup import remove_unreferenced
from sentopic.infra.locations import filesystem
from sentopic.infra.store import Store

# By the attempt that published, and by where the source lies.
_MAY_DIFFER = {"run_id", "finished_at", "mlflow_run_id", "n_sentences_encoded", "source_file", "version", "modified_at"}
_PROGRESS = re.compile(r"[\w-]+ +[\d,]+ (of [\d,]+ done|sentences to go).*|Waiting for a Dask worker\.")


def tables(store):
    """Every published row, as two runs with the same outcome share it."""
    if not Store(store).head():
        return None
    lists = ", ".join(f"(SELECT list(own) FROM {table.name} AS own) AS {table.name}" for table in PUBLISHED)
    [rows] = Results(store).sql(f"SELECT {lists}").to_pylist()
    return {
        name: Counter(tuple(value for column, value in row.items() if column not in _MAY_DIFFER) for row in own or [])
        for name, own in rows.items()
    }


def mirror_is_marked(store):
    """Fails unless a marked mirror is the last run, byte for byte, and an unmarked one has only whole files."""
    files, target = filesystem(str(store)), Store(store)
    found = {path: files.cat_file(path) for path in files.glob(f"{store}/tables/*/*.parquet")}
    mirrored = {"/".join(path.split("/")[-2:]): data for path, data in found.items()}
    assert all(data.endswith(b"PAR1") for data in mirrored.values())
    if is_marked := files.exists(f"{store}/tables/_SUCCESS"):
        head = target.head()
        live = {f"{table.name}/{file.name}": file for table in PUBLISHED for file in head.files_of(table.name)}
        assert mirrored == {name: target.read_bytes(file.path) for name, file in live.items()}
    return is_marked


def assert_whole(store, *outcomes):
    assert tables(store) in outcomes
    mirror_is_marked(store)


def assert_finished(ending, store, outcome):
    assert ending.status == 0, ending.errors
    assert "Traceback" not in ending.errors
    assert tables(store) == outcome
    assert mirror_is_marked(store)


def messages(ending):
    return [line for line in ending.errors.splitlines() if not _PROGRESS.fullmatch(line)]


def assert_fails(ending, pattern, status=1):
    assert (ending.status, ending.output, len(messages(ending))) == (status, "", 1), ending.errors
    assert re.match(f"sentopic: {pattern}", messages(ending)[0]), ending.errors


def assert_nothing_redone(steps):
    """A task that made a finished file anew would try to create it again."""
    costly = ("segments", "embeddings", "sentences")
    made = Counter(step.path for step in steps if step.act == "create" and step.folder in costly)
    assert set(made.values()) == {1}


def assert_litter_goes(store):
    """After two weeks, the clean-up leaves only what the last run needs."""
    for path in Path(store).rglob("*"):
        os.utime(path, (time.time() - 15 * 86400,) * 2)
    remove_unreferenced(Store(store))
    left = {str(path.relative_to(store)) for path in Path(store).rglob("*") if path.is_file()}
    readable = re.compile(r"manifests/\d+\.json|tables/(_SUCCESS|\w+/\w+\.parquet)")
    assert {path for path in left if not readable.fullmatch(path)} == Store(store).head().paths
    assert not list(Path(store).glob("staging/*"))
