"""What a run tells whoever started it."""

from dataclasses import dataclass, field

from sentopic.core.errors import SentopicError

_FAILURES_SHOWN = 10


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
    n_rejects: int = 0
    n_sentences_encoded: int = 0
    seconds: dict[str, float] = field(default_factory=dict)  # by stage
    mlflow_location: str | None = None
    mlflow_model_uri: str | None = None

    def lines(self) -> list[str]:
        if not self.published:
            return ["No new or changed file. The store is as it was."]
        lines = [
            f"Records read: {self.n_records_read:,}. Added: {self.n_documents_added:,} "
            f"(copies: {self.n_copies:,}, undated: {self.n_undated:,}). "
            f"Repeats: {self.n_repeats:,}. Rejects: {self.n_rejects:,}.",
            f"Sentences encoded: {self.n_sentences_encoded:,}. Model version: {self.model_version}.",
            "Seconds: " + ", ".join(f"{stage} {seconds:.1f}" for stage, seconds in self.seconds.items()) + ".",
        ]
        if self.mlflow_model_uri:
            lines.append(f"MLflow: {self.mlflow_model_uri} in {self.mlflow_location}")
        return lines


def unreadable_files(failures: dict[str, str], consequence: str) -> SentopicError:
    lines = [f"Cannot read {file}: {reason}." for file, reason in list(failures.items())[:_FAILURES_SHOWN]]
    if len(failures) > _FAILURES_SHOWN:
        lines.append(f"The same goes for {len(failures) - _FAILURES_SHOWN:,} more files.")
    return SentopicError("\n".join([*lines, consequence]))
