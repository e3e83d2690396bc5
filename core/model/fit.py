"""A whole fit: a start, and then stages of training with repairs between them."""

from typing import Protocol

import numpy as np
import safetensors.torch
import torch

from sentopic.core.model.base import Shape
from sentopic.core.model.corpus import Sample
from sentopic.core.model.guidance import Guided
from sentopic.core.model.partition import partition_documents, partition_sentences
from sentopic.core.model.presets import Preset
from sentopic.core.model.repair import repair
from sentopic.core.model.sentence_model import SentenceModel
from sentopic.core.model.start import start
from sentopic.core.model.trainer import Step, Trainer

_ROUNDS_PER_STAGE = 5
_FEWEST_STAGES = 3
_MOST_STAGES = 5


class Checkpoints(Protocol):
    """Where a fit keeps its state after each stage. They belong to one sample, preset and seed."""

    def save(self, name: str, data: bytes) -> None: ...

    def load(self, name: str) -> bytes | None: ...


@torch.no_grad()
def fit(
    sample: Sample,
    n_topics: int,
    preset: Preset,
    seed: int,
    checkpoints: Checkpoints | None = None,
    guided: Guided | None = None,
) -> tuple[SentenceModel, list[Step]]:
    """Every topic of the model has a sentence of the sample, so it has fewer than `n_topics` if too few differ."""
    model = SentenceModel(Shape.of(sample, n_topics), preset).to(sample.x.device)
    generator = torch.Generator().manual_seed(seed)  # on the CPU: one seed, one stream, any device
    start(model, sample, generator)
    trainer = Trainer(model, sample, generator, barred=guided.barred if guided else None)
    if checkpoints and (saved := _last_state(checkpoints, n_topics)):
        trainer.restore(saved)
        history, is_finished = [Step(*step) for step in saved["history"].tolist()], bool(saved["is_finished"])
    else:
        partition = partition_documents if preset.starts_from_documents else partition_sentences
        trainer.begin(guided.rows if guided else partition(sample, n_topics, generator))
        history, is_finished = [], False

    n_guided = len(guided.guides) if guided else 0
    while not is_finished:
        history += [trainer.round() for _ in range(_ROUNDS_PER_STAGE)]
        stage = len(history) // _ROUNDS_PER_STAGE
        mended = repair(sample, trainer.rows, n_topics, generator, n_guided) if stage < _MOST_STAGES else None
        if mended is not None:
            trainer.begin(mended)
        else:
            is_finished = stage >= _FEWEST_STAGES
        if checkpoints:
            progress = {"history": torch.tensor(history, dtype=torch.float64), "is_finished": torch.tensor(is_finished)}
            state = {name: tensor.cpu().contiguous() for name, tensor in (trainer.state() | progress).items()}
            checkpoints.save(f"{n_topics}-{stage}", safetensors.torch.save(state))

    used = model.rows_of(sample)
    return model.keeping(np.unique(used).tolist()), history


def _last_state(checkpoints: Checkpoints, n_topics: int) -> dict[str, torch.Tensor] | None:
    for stage in range(_MOST_STAGES, 0, -1):
        if data := checkpoints.load(f"{n_topics}-{stage}"):
            return safetensors.torch.load(data)
    return None
