"""The record of a run in MLflow. It is only a record: losing it loses no result."""

import json
import os
import re
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from importlib import metadata
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from filelock import FileLock

from sentopic.core.digest import digest
from sentopic.core.evaluation.scores import Trial, topics_table
from sentopic.core.topics.metrics import diversity
from sentopic.core.topics.saved import CARD_FILE, WEIGHTS_FILE, write_folder
from sentopic.infra.environment import disable_telemetry, home, set_defaults
from sentopic.infra.logged_reports import LoggedReports
from sentopic.infra.manifest import Manifest
from sentopic.infra.reporting.file import REPORT_FILE
from sentopic.infra.store import Store

CHAMPION = "champion"
_MODEL_TAG = "sentopic.model"


class TrackedRun:
    """One MLflow run, in an experiment and under a registered model that are both named after the store.

    It goes through a client of its own, and leaves the caller's active run and tracking URI alone.
    """

    def __init__(self, store: Store, name: str) -> None:
        disable_telemetry()
        # With MLflow's own seven retries of two minutes, a server that is down or hung would hold up the commit.
        set_defaults({"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2", "MLFLOW_HTTP_REQUEST_TIMEOUT": "30"})
        from mlflow import MlflowClient  # takes seconds, which a run with nothing new should not pay

        self._store = store
        stem = re.sub(r"[^\w-]+", "-", PurePosixPath(store.location).name, flags=re.ASCII)
        self._name = f"sentopic-{stem}-{digest(store.location)[:6]}"
        if uri := os.environ.get("MLFLOW_TRACKING_URI"):
            self._client = MlflowClient(uri)
            experiment = self._experiment(artifacts=None)
            # A database URI may hold a password.
            self.location = "the server of MLFLOW_TRACKING_URI"
        else:
            self.location = f"sqlite:///{home() / 'mlflow.db'}"
            with FileLock(home() / "mlflow.lock"):  # two first runs would both create MLflow's tables
                self._client = MlflowClient(self.location, registry_uri=self.location)
                experiment = self._experiment(artifacts=(home() / "artifacts" / self._name).as_uri())
        self._run = self._client.create_run(experiment, run_name=name).info
        self.run_id: str = self._run.run_id
        self.url = _run_page(uri or "", experiment, self.run_id)
        self.model_uri = f"models:/{self._name}@{CHAMPION}"
        self.reports = LoggedReports(self._client, experiment, store)
        self.report_url = (
            f"{self.url}/artifacts/{REPORT_FILE}" if self.url else f"{self._run.artifact_uri}/{REPORT_FILE}"
        )

    def log(self, manifest: Manifest, figures: Mapping[str, float], history: Sequence[Mapping[str, float]]) -> None:
        """Record a published run, and point the alias at the store's model."""
        registry = manifest.model.registry
        topics = registry.current
        parameters = manifest.settings.model_dump(exclude_none=True) | {
            "store": self._store.location,
            "run_id": manifest.run_id,
            "encoder_revision": manifest.encoder.revision,
            "model_version": manifest.model.version,
            "n_topics": len(topics),
        }
        scores = {
            "coherence": sum(topic.description.coherence for topic in topics) / len(topics),
            "diversity": diversity([topic.description.words for topic in topics]),
        }
        model_files = self._store.read_model(manifest.model)
        parameters |= json.loads(model_files[CARD_FILE])["preset"] or {}
        self._log_batch(self.run_id, parameters, [{**figures, **scores}])
        self._log_batch(self.run_id, {}, history)
        self._client.log_table(self.run_id, registry.topics_table(registry.listed).to_pydict(), "topics.json")
        curation = [(topic.label, topic.status, topic.merged_into) for topic in registry.topics]
        identity = digest(manifest.model.version, manifest.model.files[WEIGHTS_FILE].path, curation)
        self._promote(model_files, identity, manifest)
        self._client.set_terminated(self.run_id)

    def log_trials(self, parameters: Mapping[str, object], trials: Sequence[Trial], purpose: str) -> None:
        """Record a sweep or an evaluation, with a child run for each model and number of topics."""
        from sentopic.core.evaluation.map_plot import map_plot  # matplotlib takes half a second
        from sentopic.core.evaluation.score_plot import score_plot

        self._log_batch(self.run_id, parameters, [])
        for trial in trials:
            tags = {"mlflow.parentRunId": self.run_id}
            child = self._client.create_run(self._run.experiment_id, tags=tags, run_name=trial.scores.name).info.run_id
            figures = asdict(trial.scores)
            choice = {key: figures.pop(key) for key in ("model", "n_topics", "is_auto")}
            self._log_batch(child, {**parameters, **choice}, [figures])
            self._client.log_table(child, topics_table([trial]).to_pydict(), "topics.json")
            self._client.set_terminated(child)
        self._client.log_figure(self.run_id, score_plot([trial.scores for trial in trials]), f"{purpose}.png")
        if any(trial.map for trial in trials):
            self._client.log_figure(self.run_id, map_plot(trials), "maps.png")
        self._client.set_terminated(self.run_id)

    def fail(self) -> None:
        self._client.set_terminated(self.run_id, "FAILED")

    def _log_batch(
        self, run_id: str, parameters: Mapping[str, object], steps: Sequence[Mapping[str, float | None]]
    ) -> None:
        from mlflow.entities import Metric, Param

        now = int(time.time() * 1000)
        metrics = [
            Metric(name, value, now, step)
            for step, values in enumerate(steps)
            for name, value in values.items()
            if value is not None
        ]
        self._client.log_batch(run_id, metrics, [Param(key, str(value)) for key, value in parameters.items()])

    def _experiment(self, artifacts: str | None) -> str:
        if experiment := self._client.get_experiment_by_name(self._name):
            return str(experiment.experiment_id)
        return self._client.create_experiment(self._name, artifacts)

    def _promote(self, files: Mapping[str, bytes], identity: str, manifest: Manifest) -> None:
        """Register the model unless an earlier run did, so that a night without MLflow is made good."""
        from mlflow.pyfunc import save_model

        if not self._client.search_registered_models(f"name = '{self._name}'"):
            self._client.create_registered_model(self._name)
        known = self._client.search_model_versions(f"name = '{self._name}' AND tags.`{_MODEL_TAG}` = '{identity}'")
        if known:
            version = known[0]
        else:
            with tempfile.TemporaryDirectory() as folder:
                data, model = Path(folder, "sentence-etm"), Path(folder, "model")
                write_folder(data, files)
                save_model(
                    model,
                    loader_module="sentopic.infra.serving",
                    data_path=data,
                    pip_requirements=[_requirement()],
                )
                self._client.log_artifacts(self.run_id, str(model), "model")
            source = f"{self._run.artifact_uri}/model"
            version = self._client.create_model_version(self._name, source, self.run_id, {_MODEL_TAG: identity})
        if self._store.published().model.version == manifest.model.version:  # or a later run has overtaken this one
            self._client.set_registered_model_alias(self._name, CHAMPION, version.version)


def _run_page(tracking_uri: str, experiment: str, run_id: str) -> str | None:
    """Only a server has one. Its URI may hold a password, or a token in its query."""
    parts = urlsplit(tracking_uri)
    if parts.scheme not in ("http", "https"):
        return None
    server = parts.netloc.rpartition("@")[2]
    return f"{parts.scheme}://{server}{parts.path.rstrip('/')}/#/experiments/{experiment}/runs/{run_id}"


def _requirement() -> str:
    """How to install this very sentopic. By bare name, pip would fetch whatever an index has under it."""
    package = metadata.distribution("sentopic")
    origin = json.loads(package.read_text("direct_url.json") or "{}")
    if vcs := origin.get("vcs_info"):
        return f"sentopic @ {vcs['vcs']}+{origin['url']}@{vcs['commit_id']}"
    return f"sentopic @ {origin['url']}" if origin else f"sentopic=={package.version}"
