"""What a run tells whoever started it."""

from collections import Counter
from dataclasses import dataclass, field, replace

from sentopic.core.errors import SentopicError
from sentopic.core.model.catalogue import KINDS, ModelName
from sentopic.core.recency import RECENT_DAYS
from sentopic.core.topics.registry import Event, Registry
from sentopic.core.topics.survey import Survey
from sentopic.core.topics.verdict import Verdict

_MOST_SHOWN = 10


@dataclass(frozen=True)
class Rise:
    topic_id: int
    label: str
    share: float  # of tonight's sentences
    usual_share: float


@dataclass(frozen=True)
class RunSummary:
    """The counts are those of the `runs` table. `published` is False when nothing was new."""

    run_id: str
    published: bool
    model_version: int
    n_records_read: int = 0
    n_documents_added: int = 0
    n_copies: int = 0
    n_undated: int = 0
    n_repeats: int = 0
    n_corrections: int = 0
    n_rejects: int = 0
    n_documents_removed: int = 0
    n_sentences_encoded: int = 0
    outcome: str | None = None  # in words, of a run that is no night
    unreadable: list[str] = field(default_factory=list)  # each names a file, and why
    text_columns: dict[str, int] = field(default_factory=dict)  # the files whose text came from each
    languages: dict[str, int] = field(default_factory=dict)  # the articles read in each
    encoder: str | None = None
    model: ModelName | None = None
    sample_size: int | None = None  # in sentences, if this run fitted a model and did not take them all
    verdict: Verdict | None = None  # on tonight's model, if one was trained on from the last
    new_topics: dict[int, str] = field(default_factory=dict)  # id -> label
    retired_topics: dict[int, str] = field(default_factory=dict)
    rising_topics: list[Rise] = field(default_factory=list)
    silent_outlets: list[str] = field(default_factory=list)
    mix_drift: float | None = None  # the share of tonight's sentences that would have to move to give the usual mix
    model_drift: float | None = None  # the share of past sentences to which tonight's model gives another topic
    relabelled: str | None = None  # which stored articles, if any
    seconds: dict[str, float] = field(default_factory=dict)  # by stage
    mlflow_location: str | None = None
    mlflow_model_uri: str | None = None
    mlflow_url: str | None = None  # of the run's page, if MLflow is a server
    report_url: str | None = None  # its page in MLflow, or without a server its file

    def with_findings(self, registry: Registry, events: list[Event], survey: Survey) -> "RunSummary":
        born, retired = (
            {event.topic_id: registry.topics[event.topic_id].label for event in events if event.event == kind}
            for kind in ("birth", "retirement")
        )
        rising = [
            Rise(topic_id, registry.topics[topic_id].label, *shares)
            for topic_id, shares in survey.rising.items()
            if topic_id not in born and registry.topics[topic_id].status == "active"
        ]
        return replace(
            self,
            new_topics=born,
            retired_topics=retired,
            rising_topics=rising,
            silent_outlets=survey.silent_outlets,
            mix_drift=survey.mix_drift,
        )

    def followed_by(self, later: "RunSummary") -> "RunSummary":
        """Of a backfill's runs together."""
        sums = {name: value + getattr(later, name) for name, value in vars(self).items() if name.startswith("n_")}
        return replace(
            self, **sums, model_version=later.model_version, seconds=later.seconds, report_url=later.report_url
        )

    def figures(self) -> dict[str, float]:
        figures = {
            name: value for name, value in vars(self).items() if name.startswith("n_") or name.endswith("_drift")
        }
        figures["n_new_topics"] = len(self.new_topics)
        if self.verdict:
            figures |= {"promoted": int(self.verdict.promotes), "held_out_gain": self.verdict.gain}
        return {name: value for name, value in figures.items() if value is not None}

    def lines(self) -> list[str]:
        if not self.published:
            return [self.outcome or "No new or changed file. The store is as it was."]
        lines = [self.outcome] if self.outcome else []
        lines += self._input_lines() if self.n_records_read else []
        if self.n_records_read or self.n_sentences_encoded:
            lines.append(f"Sentences encoded: {self.n_sentences_encoded:,}, with {self.encoder}.")
        lines += [self._model_line(), *self._night_lines()]
        lines.append("Seconds: " + ", ".join(f"{stage} {seconds:.1f}" for stage, seconds in self.seconds.items()) + ".")
        if self.mlflow_model_uri:
            lines.append(f"MLflow: {self.mlflow_model_uri} in {self.mlflow_url or self.mlflow_location}")
        if self.report_url:
            lines.append(f"Report: {self.report_url}")
        return lines

    def _input_lines(self) -> list[str]:
        return [
            f"Records read: {self.n_records_read:,}. Added: {self.n_documents_added:,} "
            f"(copies: {self.n_copies:,}, undated: {self.n_undated:,}). "
            f"Repeats: {self.n_repeats:,} (corrections: {self.n_corrections:,}). Rejects: {self.n_rejects:,}.",
            f"Text columns, by files: {by_count(self.text_columns)}.",
            f"Languages, by articles: {by_count(self.languages)}.",
        ]

    def _model_line(self) -> str:
        line = f"Model version: {self.model_version}."
        if self.sample_size:
            line += f" It was fitted on a sample of about {self.sample_size:,} sentences."
        if self.model and not KINDS[self.model].learns_nightly:
            line += f" It is {self.model}, which only assigns until the next refit."
        if self.verdict:
            outcome = "promoted" if self.verdict.promotes else "not promoted, and the current one labelled the night"
            line += f" Tonight's model was {outcome}: {self.verdict.reason}."
        return line + f" Relabelled: {self.relabelled}." * bool(self.relabelled)

    def _night_lines(self) -> list[str]:
        lines, is_compared = [], self.mix_drift is not None
        if self.new_topics or is_compared:
            lines.append(f"New topics: {listed([f'{n} {label}' for n, label in self.new_topics.items()])}.")
        if self.retired_topics:
            lines.append(f"Retired topics: {listed([f'{n} {label}' for n, label in self.retired_topics.items()])}.")
        if is_compared:
            rises = [f"{r.topic_id} {r.label} ({r.share:.1%}, usually {r.usual_share:.1%})" for r in self.rising_topics]
            drift = f"Drift: the mix of topics is {self.mix_drift:.0%} off that of the last {RECENT_DAYS} days"
            if self.model_drift is not None:
                drift += f", and the model would give {self.model_drift:.1%} of past sentences another topic"
            lines += [
                f"Rising topics: {listed(rises)}.",
                f"Silent outlets: {listed(self.silent_outlets)}.",
                f"{drift}.",
            ]
        return lines


def listed(parts: list[str], separator: str = "; ") -> str:
    return separator.join(parts[:_MOST_SHOWN] + ["…"] * (len(parts) > _MOST_SHOWN)) or "none"


def by_count(counts: dict[str, int]) -> str:
    """Such as: en 1,200, fr 35"""
    return listed([f"{name} {count:,}" for name, count in Counter(counts).most_common()], ", ")


def unreadable_files(failures: list[str], consequence: str) -> SentopicError:
    lines = [f"Cannot read {failure}." for failure in failures[:_MOST_SHOWN]]
    if len(failures) > _MOST_SHOWN:
        lines.append(f"The same goes for {len(failures) - _MOST_SHOWN:,} more files.")
    return SentopicError("\n".join([*lines, consequence]))
