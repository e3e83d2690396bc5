"""A run's record in MLflow and the Prefect UI. No failure here may cost a result."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from prefect.artifacts import create_markdown_artifact
from prefect.runtime import flow_run

from sentopic.core.topics.scores import Scores
from sentopic.flows.progress import Progress
from sentopic.flows.summary import RunSummary
from sentopic.infra.manifest import Manifest, StoredFile
from sentopic.infra.settings import Settings
from sentopic.infra.store import Store
from sentopic.infra.tracking import TrackedRun

_MARKDOWN_ESCAPES = {ord(mark): "\\" + mark for mark in "\\`*_[]<>|"}


class Record:
    """Opened before the commit, so that the `runs` table can name the MLflow run; filled after it."""

    def __init__(self, store: Store, progress: Progress) -> None:
        self._store, self._progress = store, progress
        self._tracked: TrackedRun | None = None
        self._complete = False

    def __enter__(self) -> "Record":
        with self._forgiving():
            self._tracked = TrackedRun(self._store, str(flow_run.name))
        return self

    def __exit__(self, *_error: object) -> None:
        if self._tracked and not self._complete:
            with suppress(Exception):  # the failure that led here has its own message
                self._tracked.fail()

    @property
    def mlflow_run_id(self) -> str | None:
        return self._tracked.run_id if self._tracked else None

    def complete(self, manifest: Manifest, summary: RunSummary, history: StoredFile | None) -> RunSummary:
        """Returns `summary` with the stage timings and the model's place in MLflow."""
        if tracked := self._tracked:
            figures = summary.figures() | {
                f"seconds_{stage}": seconds for stage, seconds in self._progress.seconds.items()
            }
            with self._forgiving():
                tracked.log(manifest, figures, self._store.read(history).to_pylist() if history else [])
                summary = replace(
                    summary,
                    mlflow_location=tracked.location,
                    mlflow_model_uri=tracked.model_uri,
                    mlflow_url=tracked.url,
                )
                self._complete = True
        return replace(summary, seconds=dict(self._progress.seconds))

    def complete_sweep(self, manifest: Manifest, settings: Settings, sweep: list[Scores]) -> None:
        if tracked := self._tracked:
            parameters = settings.model_dump(include={"model", "seed", "encoder"})
            with self._forgiving():
                tracked.log_sweep(parameters | {"store": self._store.location, "run_id": manifest.run_id}, sweep)
                self._complete = True
                self._progress.say(f"MLflow has the scores and their plot: run {tracked.run_id} in {tracked.location}")

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        with self._progress.timed("mlflow"):
            try:
                yield
            except Exception as error:
                # Only the kind of error: its text may repeat a tracking URI, password included.
                kind = getattr(error, "error_code", type(error).__name__)
                self._progress.warn(f"MLflow failed ({kind}) and lacks this run. The store is not affected.")


def show(summary: RunSummary, manifest: Manifest) -> RunSummary:
    """Put the summary and the topics in the Prefect UI."""
    rows = [
        f"| {topic.topic_id} | {topic.label.translate(_MARKDOWN_ESCAPES)} | {topic.status} | {topic.n_sentences:,} "
        f"| {topic.description.top_words.translate(_MARKDOWN_ESCAPES)} |"
        for topic in manifest.model.registry.current
    ]
    facts = [f"- {line.translate(_MARKDOWN_ESCAPES)}" for line in replace(summary, mlflow_url=None).lines()]
    header = ["| Topic | Label | Status | Sentences | Top words |", "|--:|:--|:--|--:|:--|"]
    if summary.mlflow_url:
        facts.append(f"- [This run in MLflow](<{summary.mlflow_url}>)")
    create_markdown_artifact("\n".join([*facts, "", *header, *rows]), key="sentopic-summary")
    return summary
