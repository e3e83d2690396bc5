"""The parent of every process in the rig. It imports and loads all that they need, so that they start at once.

It must start no thread and open no connection, since neither survives a fork.
"""

import gc
import os
import pkgutil
import ssl
from functools import cache
from importlib import import_module

from sentopic.infra.environment import quiet_libraries

quiet_libraries()  # as the command line does before Prefect and Dask are imported
os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
os.environ |= {"DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False", "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "1s"}
ssl.create_default_context = cache(ssl.create_default_context)  # Prefect would read all certificates for every task
gc.disable()

_LIBRARIES = [
    "distributed.http.scheduler.api",
    "distributed.shuffle",
    "mlflow.pyfunc",
    "mlflow.store.model_registry.sqlalchemy_store",
    "mlflow.store.tracking.sqlalchemy_store",
    "prefect.flow_engine",
    "prefect.main",
    "pyarrow.dataset",
    "rig.roles",
]
import_module("sentopic.tasks.base")._SECONDS_BEFORE_RETRIES[:] = [0.01, 0.01]  # before any task is defined
for layer in map(import_module, ["sentopic.core", "sentopic.infra", "sentopic.tasks", "sentopic.flows"]):
    for module in pkgutil.walk_packages(layer.__path__, f"{layer.__name__}."):
        import_module(module.name)
for name in _LIBRARIES:
    import_module(name)


def _prepare():
    from sentopic.core.encoding.encoder import load_encoder
    from sentopic.core.encoding.identity import ENGLISH_ENCODER, identify_encoder
    from sentopic.core.records import packing
    from sentopic.core.text.segment import segment
    from sentopic.infra import cluster
    from sentopic.tasks import compact

    cluster.CPU_COUNT = 1  # one thread a task, so that results agree to the last bit
    packing._SMALLEST_SHARD = 8000  # two dozen articles are then several shards,
    compact._FEWEST_MERGED = 2  # which the next night merges
    load_encoder(identify_encoder(ENGLISH_ENCODER)).encode(["Markets fell."])
    list(segment([{"doc_id": "a", "text": "Markets fell.", "sentence_lengths": None, "language": "en"}]))


def _parse_settings_once():
    """Prefect does so anew for every task, which is most of what a tiny one costs."""
    from prefect.context import SettingsContext
    from prefect.settings import Settings

    initialise, known = SettingsContext.__init__, {}

    def initialise_quickly(self, *, settings, **fields):
        if isinstance(settings, dict):
            settings = known[repr(settings)] = known.get(repr(settings)) or Settings(**settings)
        initialise(self, settings=settings, **fields)

    SettingsContext.__init__ = initialise_quickly


_prepare()
_parse_settings_once()
gc.freeze()
gc.enable()
