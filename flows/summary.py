"""What a run tells whoever started it."""

from collections import Counter
from dataclasses import dataclass, field

from sentopic.core.errors import SentopicError

_MOST_SHOWN = 10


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
    n_sentences_encoded: int = 0
    text_columns: dict[str, int] = field(default_factory=dict)  # the files whose text came from each
    languages: dict[str, int] = field(default_factory=dict)  # the articles read in each
    encoder: str | None = None
    seconds: dict[str, float] = field(default_factory=dict)  # by stage
    mlflow_location: str | None = None
    mlflow_model_uri: str | None = None

    def lines(self) -> list[str]:
        if not self.published:
            return ["No new or changed file. The store is as it was."]
        lines = [
            f"Records read: {self.n_records_read:,}. Added: {self.n_documents_added:,} "
            f"(copies: {self.n_copies:,}, undated: {self.n_undated:,}). "
            f"Repeats: {self.n_repeats:,} (corrections: {self.n_corrections:,}). Rejects: {self.n_rejects:,}.",
            f"Text columns, by files: {by_count(self.text_columns)}.",
            f"Languages, by articles: {by_count(self.languages)}.",
            f"Sentences encoded: {self.n_sentences_encoded:,}, with {self.encoder}.",
            f"Model version: {self.model_version}.",
            "Seconds: " + ", ".join(f"{stage} {seconds:.1f}" for stage, seconds in self.seconds.items()) + ".",
        ]
        if self.mlflow_model_uri:
            lines.append(f"MLflow: {self.mlflow_model_uri} in {self.mlflow_location}")
        return lines


def by_count(counts: dict[str, int]) -> str:
    """Such as: en 1,200, fr 35"""
    parts = [f"{name} {count:,}" for name, count in Counter(counts).most_common(_MOST_SHOWN)]
    return ", ".join(parts + ["…"] * (len(counts) > _MOST_SHOWN)) or "none"


def unreadable_files(failures: list[str], consequence: str) -> SentopicError:
    lines = [f"Cannot read {failure}." for failure in failures[:_MOST_SHOWN]]
    if len(failures) > _MOST_SHOWN:
        lines.append(f"The same goes for {len(failures) - _MOST_SHOWN:,} more files.")
    return SentopicError("\n".join([*lines, consequence]))
