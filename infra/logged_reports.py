"""A store's reports in MLflow. They quote articles, so only the last few stay, and none from before a `forget`."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from sentopic.core.digest import digest
from sentopic.core.shards import FORGOTTEN
from sentopic.infra.manifest import Manifest
from sentopic.infra.reporting.file import REPORT_FILE
from sentopic.infra.store import Store

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

KEPT = 3
_TAG = "sentopic.report"  # on each run that may have one: what the store had forgotten when it was made


class LoggedReports:
    """Those of one experiment."""

    def __init__(self, client: "MlflowClient", experiment: str, store: Store) -> None:
        self._client, self._experiment, self._store = client, experiment, store

    def add(self, run_id: str, page: bytes, manifest: Manifest) -> None:
        # Before, or a crash would leave a report that nothing finds. After, as a `forget` may have come between.
        self._client.set_tag(run_id, _TAG, _forgotten_by(manifest))
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, REPORT_FILE)).write_bytes(page)
            self._client.log_artifact(run_id, str(path))
        self._client.set_tag(run_id, _TAG, _forgotten_by(manifest))

    def prune(self) -> None:
        """It goes by the store as it is now, so that any run makes good what an earlier one could not."""
        runs, forgotten = self._runs(), _forgotten_by(self._store.published())
        kept = [run.info.run_id for run in runs if run.data.tags[_TAG] == forgotten][:KEPT]
        failures = []
        for run in runs:
            try:
                if run.info.run_id not in kept:
                    self._remove(run)
            except Exception as error:  # one that will not go must not shield the others
                failures.append(error)
        if failures:
            raise failures[0]

    def _runs(self) -> list["Run"]:
        """Newest first. A run that was deleted in MLflow's UI still has its files."""
        from mlflow.entities import ViewType

        return self._client.search_runs(
            [self._experiment], f"tags.`{_TAG}` LIKE '%'", ViewType.ALL, order_by=["start_time DESC"]
        )

    def _remove(self, run: "Run") -> None:
        from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

        files = get_artifact_repository(run.info.artifact_uri, tracking_uri=self._client.tracking_uri)
        if any(file.path == REPORT_FILE for file in files.list_artifacts(None)):
            files.delete_artifacts(REPORT_FILE)
        if run.info.lifecycle_stage == "active":  # a deleted one cannot be changed
            self._client.delete_tag(run.info.run_id, _TAG)


def _forgotten_by(manifest: Manifest) -> str:
    return digest([file.path for file in manifest.files_of(FORGOTTEN.name)])
