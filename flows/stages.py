"""The stages of a run: each fans one task out over the cluster and gathers its receipts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from prefect import Task

from sentopic.core.encoding.coverage import Coverage
from sentopic.core.encoding.identity import EncoderId
from sentopic.core.errors import SentopicError
from sentopic.core.tables import REJECTS, SOURCE_FILES
from sentopic.core.topics.recipe import Recipe
from sentopic.flows.plan import Plan
from sentopic.flows.progress import Progress
from sentopic.flows.summary import unreadable_files
from sentopic.infra.cluster import Cluster
from sentopic.infra.manifest import Manifest, Shard, StoredModel, replaced
from sentopic.infra.mirror import repair_mirror
from sentopic.infra.staging import Staging
from sentopic.infra.store import Store
from sentopic.tasks.assign import assign_copies, assign_shard
from sentopic.tasks.encode import encode_shard
from sentopic.tasks.publish import Publication, publish_run
from sentopic.tasks.read import ReadReceipt, batches, read_files
from sentopic.tasks.resolve import ResolveReceipt, resolve_records
from sentopic.tasks.segment import segment_shard
from sentopic.tasks.train import TrainReceipt, train_model
from sentopic.tasks.trim import trim_shard
from sentopic.tasks.upgrade import upgrade_manifest, upgrade_shard

Receipt = TypeVar("Receipt")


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
        [base] = self._run("upgrade", upgrade_manifest, [{"store": self.store, "base": base}])
        shared = {"store": self.store, "ledger": base.files_of(SOURCE_FILES.name)}
        upgraded = self._run("upgrade", upgrade_shard, [shared | {"shard": shard} for shard in base.shards])
        successors = {old.name: new for old, new in zip(base.shards, upgraded, strict=True)}
        return base.model_copy(update={"shards": replaced(base.shards, successors)})

    def read(self, plan: Plan) -> ReadReceipt:
        if plan.other_formats:
            self.progress.warn(
                f"Passing over files in other formats: {len(plan.other_formats):,}, such as {plan.other_formats[0]}"
            )
        calls = [{"staging": self.staging, "batch": batch, "run_id": self.run_id} for batch in batches(plan.readings)]
        return sum(self._run("read", read_files, calls), ReadReceipt())

    def resolve(self, base: Manifest | None, read: ReadReceipt, coverage: Coverage) -> ResolveReceipt:
        call = {"staging": self.staging, "base": base, "read": read, "coverage": coverage, "run_id": self.run_id}
        [resolved] = self._run("resolve", resolve_records, [call])
        if base is None and not resolved.shards:
            if read.failures:
                raise unreadable_files(read.failures, "Nothing was published.")
            reasons = Counter(self.store.read(resolved.appended[REJECTS.name])["reason"].to_pylist()).most_common(5)
            why = "; ".join(f"{reason} ({count:,})" for reason, count in reasons) or "the files are empty"
            raise SentopicError(f"The sources hold no usable article: {why}.")
        return resolved

    def trim(self, stored: list[Shard], resolved: ResolveReceipt) -> tuple[list[Shard], list[Shard]]:
        """The stored shards without the articles that corrections replace, and the new shards."""
        outdated = [shard for shard in stored if shard.name in resolved.outdated]
        calls = [{"store": self.store, "shard": shard, "leaving": resolved.leaving} for shard in outdated]
        successors = {old.name: new for old, new in zip(outdated, self._run("trim", trim_shard, calls), strict=True)}
        return replaced(stored, successors), replaced(resolved.shards, successors)

    def segment(self, shards: list[Shard]) -> list[Shard]:
        calls = [{"store": self.store, "shard": shard} for shard in _originals(shards)]
        return _updated(shards, self._run("segment", segment_shard, calls))

    def encode(self, shards: list[Shard], encoder: EncoderId) -> tuple[list[Shard], int]:
        """Also returns the number of sentences put through the encoder."""
        originals = _originals(shards)
        if originals:
            self.progress.say(f"encode   {sum(shard.n_sentences for shard in originals):,} sentences to go")
        shared = {"store": self.store, "encoder": encoder, "n_tasks": len(originals)}
        receipts = self._run("encode", encode_shard, [shared | {"shard": s} for s in originals], prefer_gpu=True)
        return _updated(shards, [r.shard for r in receipts]), sum(r.n_encoded for r in receipts)

    def train(self, shards: list[Shard], recipe: Recipe, base: Manifest | None) -> TrainReceipt:
        previous = base.model if base else None
        shards = [shard for shard in shards if shard.is_trained_on]
        call = {"staging": self.staging, "shards": shards, "recipe": recipe, "previous": previous}
        [trained] = self._run("train", train_model, [call], prefer_gpu=True)
        if (found := len(trained.model.registry.row_ids)) < (recipe.n_topics or 0):
            self.progress.warn(f"The sentences fill only {found} of the {recipe.n_topics} topics that were asked for.")
        return trained

    def assign(self, shards: list[Shard], model: StoredModel, settled: list[Shard]) -> list[Shard]:
        """`settled` are the store's other shards, which keep their topics and may hold originals."""
        originals = _originals(shards)
        shared = {"store": self.store, "model": model, "n_tasks": len(originals)}
        shards = _updated(shards, self._run("assign", assign_shard, [shared | {"shard": s} for s in originals]))
        by_name = {shard.name: shard for shard in settled + shards}
        calls = [
            {"store": self.store, "shard": shard, "originals": [by_name[name] for name in shard.copies_of]}
            for shard in shards
            if shard.copies_of
        ]
        return _updated(shards, self._run("copies", assign_copies, calls))

    def publish(self, base: Manifest | None, run: Publication) -> Manifest:
        [manifest] = self._run("publish", publish_run, [{"store": self.store, "base": base, "run": run}])
        with self.progress.timed("publish"):
            repair_mirror(self.store)
        return manifest

    def _run(
        self,
        stage: str,
        task: Task[..., Receipt],
        calls: Sequence[Mapping[str, Any]],
        prefer_gpu: bool = False,
    ) -> list[Receipt]:
        if not calls:
            return []
        return self.progress.follow(stage, self.cluster.map(task, calls, prefer_gpu=prefer_gpu), len(calls))


def _originals(shards: list[Shard]) -> list[Shard]:
    """Those with text of their own, as near-copies have too."""
    return [shard for shard in shards if not shard.copies_of]


def _updated(shards: list[Shard], newer: list[Shard]) -> list[Shard]:
    by_name = {shard.name: shard for shard in newer}
    return [by_name.get(shard.name, shard) for shard in shards]
