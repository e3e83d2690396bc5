"""A run's record in MLflow and the Prefect UI. No failure here may cost a result."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace

from prefect.artifacts import create_markdown_artifact
from prefect.runtime import flow_run

from sentopic.core.evaluation.scores import Trial
from sentopic.core.shards import FORGOTTEN
from sentopic.flows.progress import Progress
from sentopic.flows.summary import RunSummary
from sentopic.infra.manifest import Manifest, StoredFile
from sentopic.infra.reporting.file import report_page
from sentopic.infra.snapshot import Snapshot
from sentopic.infra.store import Store
from sentopic.infra.tracking import TrackedRun

_MARKDOWN_ESCAPES = {ord(mark): "\\" + mark for mark in "\\`*_[]<>|"}

_NO_RECORD = "MLflow failed ({}) and lacks this run. The store is not affected."
_NO_REPORT = "The report could not be logged to MLflow ({}). The store is not affected: try `sentopic report`."
_NOT_PRUNED = "Earlier reports could not be removed from MLflow ({}). The next run that publishes tries again."
_STILL_QUOTED = f"{_NOT_PRUNED} Until then they may quote forgotten articles: see each MLflow run's report.html."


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
        """Returns `summary` with the stage timings and the places of the model and the report in MLflow."""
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
            if self._complete and not manifest.backlog:
                summary = replace(summary, report_url=self._log_report(tracked, manifest))
        if self._complete or manifest.action == "forget":
            self._prune_reports(manifest)
        return replace(summary, seconds=dict(self._progress.seconds))

    def complete_trials(self, parameters: Mapping[str, object], trials: list[Trial], purpose: str) -> None:
        if tracked := self._tracked:
            with self._forgiving():
                tracked.log_trials(parameters, trials, purpose)
                self._complete = True
                self._progress.say(
                    f"MLflow has the scores, topics and plots: run {tracked.run_id} in {tracked.location}"
                )

    def _log_report(self, tracked: TrackedRun, manifest: Manifest) -> str | None:
        with self._forgiving(_NO_REPORT, "report"):
            tracked.reports.add(tracked.run_id, report_page(Snapshot(self._store, manifest)), manifest)
            return tracked.report_url
        return None

    def _prune_reports(self, manifest: Manifest) -> None:
        warning = _STILL_QUOTED if manifest.files_of(FORGOTTEN.name) else _NOT_PRUNED
        if not self._tracked:
            self._progress.warn(warning.format("no connection"))
            return
        with self._forgiving(warning):
            self._tracked.reports.prune()

    @contextmanager
    def _forgiving(self, warning: str = _NO_RECORD, stage: str = "mlflow") -> Iterator[None]:
        with self._progress.timed(stage):
            try:
                yield
            except Exception as error:
                # Only the kind of error: its text may repeat a tracking URI, password included.
                kind = getattr(error, "error_code", type(error).__name__)
                self._progress.warn(warning.format(kind))


def show(summary: RunSummary, manifest: Manifest) -> RunSummary:
    """Put the summary and the topics in the Prefect UI."""
    rows = [
        f"| {topic.topic_id} | {topic.label.translate(_MARKDOWN_ESCAPES)} | {topic.status} | {topic.n_sentences:,} "
        f"| {topic.description.top_words.translate(_MARKDOWN_ESCAPES)} |"
        for topic in manifest.model.registry.current
    ]
    lines = replace(summary, mlflow_url=None, report_url=None).lines()
    facts = [f"- {line.translate(_MARKDOWN_ESCAPES)}" for line in lines]
    header = ["| Topic | Label | Status | Sentences | Top words |", "|--:|:--|:--|--:|:--|"]
    if summary.mlflow_url:
        facts.append(f"- [This run in MLflow](<{summary.mlflow_url}>)")
    if summary.report_url:
        # A browser follows no link from a web page to a file, so that address is also there to copy.
        to_copy = "" if summary.mlflow_url else f": {summary.report_url.translate(_MARKDOWN_ESCAPES)}"
        facts.append(f"- [The report](<{summary.report_url}>){to_copy}")
    create_markdown_artifact("\n".join([*facts, "", *header, *rows]), key="sentopic-summary")
    return summary
