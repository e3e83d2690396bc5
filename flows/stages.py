"""The stages of a run: each fans one task out over the cluster and gathers its receipts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from prefect import Task

from sentopic.core.encoding.coverage import Coverage
from sentopic.core.encoding.identity import EncoderId, Encoding
from sentopic.core.errors import SentopicError
from sentopic.core.model.catalogue import KINDS
from sentopic.core.recency import Window
from sentopic.core.tables import REJECTS, SENTENCES
from sentopic.core.topics.recipe import Recipe
from sentopic.core.topics.registry import Event, Registry
from sentopic.core.topics.survey import Survey
from sentopic.flows.plan import Plan
from sentopic.flows.progress import Progress
from sentopic.flows.summary import listed, unreadable_files
from sentopic.infra.cleanup import GRACE, remove_unreferenced
from sentopic.infra.cluster import Cluster
from sentopic.infra.manifest import Manifest, Shard, StoredFile, StoredModel, last_days, replaced
from sentopic.infra.mirror import repair_mirror
from sentopic.infra.shard_files import has_mentions
from sentopic.infra.staging import Staging
from sentopic.infra.store import Store
from sentopic.infra.upgrade import upgraded
from sentopic.tasks.assign import assign_copies, assign_shard, track_shard
from sentopic.tasks.base import stage_task
from sentopic.tasks.compact import groups_to_merge, merge_shards
from sentopic.tasks.encode import encode_shard, probe_encoder
from sentopic.tasks.publish import publish_run
from sentopic.tasks.read import ReadReceipt, batches, read_files
from sentopic.tasks.resolve import ResolveReceipt, resolve_records
from sentopic.tasks.segment import segment_shard
from sentopic.tasks.survey import compare_labels, survey_night
from sentopic.tasks.train import TrainReceipt, train_model, update_model
from sentopic.tasks.trim import trim_shard
from sentopic.tasks.verify import by_size, check_files

Receipt = TypeVar("Receipt")


class Encoded(NamedTuple):
    shards: list[Shard]
    n_sentences: int  # that were put through the encoder
    probe: list[float] | None


@dataclass(frozen=True)
class Stages:
    """The stages that take shards return them all, those of copies included, in the order given."""

    run_id: str
    cluster: Cluster
    staging: Staging
    progress: Progress

    @property
    def store(self) -> Store:
        return self.staging.store

    def upgrade(self, base: Manifest) -> Manifest:
        return upgraded(self.store, base, lambda step, calls: self.run("upgrade", stage_task(step), calls))

    def read(self, plan: Plan) -> ReadReceipt:
        if plan.read:
            return plan.read
        if plan.other_formats:
            self.progress.warn(
                f"Passing over files in other formats: {len(plan.other_formats):,}, such as {plan.other_formats[0]}"
            )
        calls = [{"staging": self.staging, "batch": batch, "run_id": self.run_id} for batch in batches(plan.readings)]
        return sum(self.run("read", read_files, calls), ReadReceipt())

    def resolve(self, base: Manifest | None, read: ReadReceipt, coverage: Coverage) -> ResolveReceipt:
        call = {"staging": self.staging, "base": base, "read": read, "coverage": coverage, "run_id": self.run_id}
        [resolved] = self.run("resolve", resolve_records, [call])
        if base is None and not resolved.shards:
            if read.failures:
                raise unreadable_files(read.failures, "Nothing was published.")
            reasons = Counter(self.store.read(resolved.appended[REJECTS.name])["reason"].to_pylist()).most_common(5)
            why = "; ".join(f"{reason} ({count:,})" for reason, count in reasons) or "the files are empty"
            raise SentopicError(f"The sources hold no usable article: {why}.")
        return resolved

    def trim(self, stored: list[Shard], resolved: ResolveReceipt) -> tuple[list[Shard], list[Shard]]:
        """The stored shards without the articles that leave them, and the new shards."""
        outdated = [shard for shard in stored if shard.name in resolved.outdated]
        calls = [{"store": self.store, "shard": shard, "leaving": resolved.leaving} for shard in outdated]
        successors = {old.name: new for old, new in zip(outdated, self.run("trim", trim_shard, calls), strict=True)}
        # Articles that are placed afresh may make the very shard that they have left.
        gone = {name: successors[name] for name in successors.keys() - {shard.name for shard in resolved.shards}}
        return replaced(stored, successors), replaced(resolved.shards, gone)

    def segment(self, shards: list[Shard]) -> list[Shard]:
        calls = [{"store": self.store, "shard": shard} for shard in _originals(shards)]
        return _updated(shards, self.run("segment", segment_shard, calls))

    def encode(self, shards: list[Shard], encoding: Encoding) -> Encoded:
        originals = _originals(shards)
        if originals:
            self.progress.say(f"encode   {sum(shard.n_sentences for shard in originals):,} sentences to go")
        shared = {"store": self.store, "encoding": encoding, "n_tasks": len(originals)}
        receipts = self.run("encode", encode_shard, [shared | {"shard": s} for s in originals], prefer_gpu=True)
        probe = next(filter(None, [encoding.probe, *(receipt.probe for receipt in receipts)]), None)
        if originals and not probe:  # an interrupted run has finished every shard
            probe = self.probe(encoding.encoder)
        return Encoded(_updated(shards, [r.shard for r in receipts]), sum(r.n_encoded for r in receipts), probe)

    def probe(self, encoder: EncoderId) -> list[float]:
        return self.run("encode", probe_encoder, [{"encoder": encoder}], prefer_gpu=True)[0]

    def train(
        self, stored: list[Shard], new: list[Shard], recipe: Recipe, plan: Plan, resolved: ResolveReceipt
    ) -> TrainReceipt:
        # Beside a sample of an archive, the store counts for as little. Topics are carried over on what was stored.
        shards = stored if plan.fresh else stored[:: round(1 / plan.share)] + new
        n_sentences = _n_trained_on(stored) + round(_n_trained_on(new) / plan.share)
        call = {"staging": self.staging, "shards": shards, "recipe": recipe, "base": plan.base}
        call |= {"leaving": resolved.leaving, "n_elsewhere": n_sentences - _n_trained_on(shards)}
        [trained] = self.run("train", train_model, [call | {"reencodes": bool(plan.fresh)}], prefer_gpu=True)
        if (found := trained.model.registry.n_fitted) < (recipe.n_topics or 0):
            self.progress.warn(f"The sentences fill only {found} of the {recipe.n_topics} topics that were asked for.")
        before = plan.base.model.registry if plan.base else Registry()
        if lost := sorted(before.curated - set(trained.model.registry.row_ids)):
            names = listed([f"{topic_id} {before.topics[topic_id].label}" for topic_id in lost])
            self.progress.warn(
                f"Curated topics that the new model lacks: {names}. `sentopic rollback` brings them back."
            )
        if waiting := trained.model.registry.waiting(recipe.guides):
            self.progress.warn(f"Guides that fit too few articles, and get a topic when more come: {listed(waiting)}.")
        return trained

    def update(
        self, stored: list[Shard], new: list[Shard], recipe: Recipe, base: Manifest, resolved: ResolveReceipt
    ) -> TrainReceipt:
        learns = KINDS[recipe.name].learns_nightly and any(shard.is_trained_on for shard in new)
        if not learns and not (base.memory and resolved.outdated):
            return TrainReceipt(base.model, base.memory)
        call = {"staging": self.staging, "stored": stored, "new": new, "recipe": recipe, "base": base}
        [trained] = self.run("train", update_model, [call | {"leaving": resolved.leaving}], prefer_gpu=True)
        if trained.verdict and not trained.verdict.promotes:
            self.progress.warn(f"Tonight's model is not promoted: {trained.verdict.reason}.")
        return trained

    def assign(self, shards: list[Shard], model: StoredModel, windows: Mapping[str, Window | None]) -> list[Shard]:
        """Label the shards named in `windows`, wholly or within their window. Copies follow their originals."""
        due = [shard for shard in _originals(shards) if shard.name in windows]
        shared = {"store": self.store, "model": model, "n_tasks": len(due)}
        calls = [shared | {"shard": shard, "window": windows[shard.name]} for shard in due]
        shards = _updated(shards, self.run("assign", assign_shard, calls))
        by_name = {shard.name: shard for shard in shards}
        calls = [
            {"store": self.store, "shard": shard, "originals": [by_name[name] for name in shard.copies_of]}
            for shard in shards
            if shard.copies_of and not windows.keys().isdisjoint([shard.name, *shard.copies_of])
        ]
        return _updated(shards, self.run("copies", assign_copies, calls))

    def survey(self, new: list[Shard], stored: list[Shard], resolved: ResolveReceipt) -> Survey:
        window = last_days(stored)
        recent = [shard for shard in stored if window.reaches(shard.latest)]
        if not (recent and resolved.tally.n_documents_added):
            return Survey()
        call = {"store": self.store, "tonight": new, "recent": recent, "window": window, "leaving": resolved.leaving}
        return self.run("survey", survey_night, [call])[0]

    def compare(self, before: list[Shard], after: list[Shard], version: int) -> list[int]:
        """The ids of the topics that relabelling has changed much."""
        pairs = [(old, new) for old, new in zip(before, after, strict=True) if old != new]
        call = {"store": self.store, "pairs": [[shard.files[SENTENCES.name] for shard in pair] for pair in pairs]}
        return self.run("survey", compare_labels, [call | {"version": version}])[0] if pairs else []

    def compact(self, stored: list[Shard], new: list[Shard]) -> list[Shard]:
        """All shards, with the small stored ones merged."""
        groups = list(groups_to_merge(stored))
        merged = self.run("compact", merge_shards, [{"store": self.store, "shards": group} for group in groups])
        successors = {old.name: shard for group, shard in zip(groups, merged, strict=True) for old in group}
        return replaced(stored + new, successors)

    def track(self, shards: list[Shard], tracked: dict[str, list[str]]) -> list[Shard]:
        calls = [{"store": self.store, "shard": s, "tracked": tracked} for s in shards if not has_mentions(s, tracked)]
        return _updated(shards, self.run("track", track_shard, calls))

    def publish(
        self, draft: Manifest, events: list[Event], resolved: ResolveReceipt, n_encoded: int, mlflow_run_id: str | None
    ) -> Manifest:
        call = {"store": self.store, "draft": draft, "events": events, "resolved": resolved, "n_encoded": n_encoded}
        [manifest] = self.run("publish", publish_run, [call | {"mlflow_run_id": mlflow_run_id}])
        with self.progress.timed("publish"):
            repair_mirror(self.store)
        return manifest

    def check(self, files: list[StoredFile]) -> dict[str, str]:
        """Path -> fault, for the files that are missing or damaged."""
        receipts = self.run("verify", check_files, [{"store": self.store, "files": own} for own in by_size(files)])
        return {path: fault for receipt in receipts for path, fault in receipt.items()}

    def clean_up(self) -> None:
        """The run is published by now, so a failure here is no failure of the run."""
        with self.progress.timed("clean-up"):
            try:
                if n_files := remove_unreferenced(self.store):
                    self.progress.say(f"clean-up {n_files:,} files removed, unused for {GRACE.days} days")
            except (OSError, SentopicError) as error:
                self.progress.warn(f"Unused files could not be removed, and the next run tries again: {error}")

    def run(
        self,
        stage: str,
        task: Task[..., Receipt],
        calls: Sequence[Mapping[str, Any]],
        prefer_gpu: bool = False,
    ) -> list[Receipt]:
        """One task for each of `calls`."""
        if not calls:
            return []
        return self.progress.follow(stage, self.cluster.map(task, calls, prefer_gpu=prefer_gpu), len(calls))


def _originals(shards: list[Shard]) -> list[Shard]:
    """Those with text of their own, as near-copies have too."""
    return [shard for shard in shards if not shard.copies_of]


def _n_trained_on(shards: list[Shard]) -> int:
    return sum(shard.n_sentences for shard in shards if shard.is_trained_on)


def _updated(shards: list[Shard], newer: list[Shard]) -> list[Shard]:
    return replaced(shards, {shard.name: shard for shard in newer})
