"""A whole fit: a start, and then stages of training with repairs between them."""

import numpy as np
import torch

from sentopic.core.model.corpus import Sample
from sentopic.core.model.partition import partition_documents, partition_sentences
from sentopic.core.model.presets import Preset
from sentopic.core.model.repair import repair
from sentopic.core.model.sentence_model import SentenceModel, Shape
from sentopic.core.model.start import start
from sentopic.core.model.trainer import Step, Trainer

_ROUNDS_PER_STAGE = 5
_FEWEST_STAGES = 3
_MOST_STAGES = 5


@torch.no_grad()
def fit(sample: Sample, n_topics: int, preset: Preset, seed: int) -> tuple[SentenceModel, list[Step]]:
    """Every topic of the model has a sentence of the sample, so it has fewer than `n_topics` if too few differ."""
    n_words, vocabularies = sample.corpus.words.shape[1], sample.corpus.vocabularies
    shape = Shape(n_topics=n_topics, dimensions=sample.x.shape[1], n_words=n_words, vocabularies=vocabularies)
    model = SentenceModel(shape, preset).to(sample.x.device)
    generator = torch.Generator().manual_seed(seed)  # on the CPU: one seed, one stream, any device
    start(model, sample, generator)
    trainer = Trainer(model, sample, generator)
    partition = partition_documents if preset.starts_from_documents else partition_sentences
    trainer.begin(partition(sample, n_topics, generator))

    history = []
    for stage in range(1, _MOST_STAGES + 1):
        history += [trainer.round() for _ in range(_ROUNDS_PER_STAGE)]
        if stage < _MOST_STAGES and (mended := repair(sample, trainer.rows, n_topics, generator)) is not None:
            trainer.begin(mended)
        elif stage >= _FEWEST_STAGES:
            break

    used = model.best_rows(sample.batches)[0]
    return model.keeping(np.unique(used).tolist()), history
