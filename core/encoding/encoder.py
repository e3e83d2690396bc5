"""A faster loop around any sentence-transformers model, with that model's own pooling, prompt and limit."""

import copy
import threading
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sentence_transformers import SentenceTransformer
from sentence_transformers.base.modules import Transformer

from sentopic.core.encoding.identity import EncoderId, Encoding, identify_encoder
from sentopic.core.errors import SentopicError
from sentopic.core.hardware import best_device, fastest_dtype

_TOKENS_PER_BATCH = {"cpu": 2048, "cuda": 65_536}  # a CPU is fastest while the batch stays in its cache
_SENTENCES_TOKENISED_AT_ONCE = 32_768
_UNPADDED: Any = {"text": {"padding": False}, "common": {"return_tensors": None}}

_LEAST_COSINE = 0.9995
_PROBES = [
    "Yes.",
    "The central bank held its rate at 4.25% on Thursday, and said that prices were still rising too fast.",
    "Après trois défaites, l'équipe a enfin gagné à domicile ; " * 6,
]


class Encoder:
    """Encodes in half precision where that is faster and agrees with the model as published."""

    def __init__(self, model: SentenceTransformer, dtype: torch.dtype | None = None) -> None:
        self._model = model.eval().float()  # a checkpoint saved in half precision would crawl on other hardware
        self._prompt = model.prompts.get(model.default_prompt_name or "")
        self._tokens_per_batch = _TOKENS_PER_BATCH.get(model.device.type, _TOKENS_PER_BATCH["cpu"])
        self._tokenising = threading.Lock()  # a Hugging Face tokenizer takes one caller at a time
        # Static tables and routers have no padded batches to save on; flash attention already packs them.
        self._batches_tokens = isinstance(model[0], Transformer) and not model[0].can_flatten_inputs
        self.dtype = torch.float32
        if self._batches_tokens:
            self._try_precision(dtype or fastest_dtype(model.device))

    def encode(self, sentences: Sequence[str]) -> NDArray[np.float32]:
        """(sentences, dimensions), as from `SentenceTransformer.encode`. Repeats are encoded once."""
        rows: dict[str, int] = {}
        order = [rows.setdefault(sentence, len(rows)) for sentence in sentences]
        distinct, step = list(rows) or [""], _SENTENCES_TOKENISED_AT_ONCE
        vectors = np.concatenate([self._encode(distinct[i : i + step]) for i in range(0, len(distinct), step)])
        if not np.isfinite(vectors).all():
            raise SentopicError("The encoder returned values that are not finite. Choose another encoder.")
        return vectors[order]

    def _try_precision(self, dtype: torch.dtype) -> None:
        if dtype == self.dtype:
            return
        published, expected = self._model, self._encode(_PROBES)
        self._model = copy.deepcopy(published)
        self._model[0].to(dtype)
        self._model[0].register_forward_hook(_widen_token_embeddings)
        cosines = torch.cosine_similarity(torch.from_numpy(expected), torch.from_numpy(self._encode(_PROBES)))
        if cosines.min() >= _LEAST_COSINE:
            self.dtype = dtype
        else:
            self._model = published

    @torch.inference_mode()
    def _encode(self, sentences: list[str]) -> NDArray[np.float32]:
        with self._tokenising:
            if not self._batches_tokens:
                return np.asarray(self._model.encode(sentences, show_progress_bar=False), dtype=np.float32)
            features = dict(self._model.preprocess(sentences, self._prompt, processing_kwargs=_UNPADDED))
        lengths = np.array([len(tokens) for tokens in features["input_ids"]])
        rows, vectors = zip(*self._batches(features, lengths), strict=True)
        in_order = torch.cat(vectors).float().cpu().numpy()[np.argsort(np.concatenate(rows))]
        return in_order[:, : self._model.truncate_dim]

    def _batches(
        self, features: dict[str, Any], lengths: NDArray[np.int64]
    ) -> Iterator[tuple[NDArray[np.int64], torch.Tensor]]:
        # A sentence's width follows from its own length, so its neighbours cannot change its embedding.
        widths = _padded_widths(lengths, self._model.max_seq_length)
        for width in np.unique(widths).tolist():
            waiting = np.flatnonzero(widths == width)
            while len(waiting):
                rows = waiting[: max(1, self._tokens_per_batch // width)]
                try:
                    vectors = self._model(self._pad(features, rows, width))["sentence_embedding"]
                except torch.OutOfMemoryError:
                    if len(rows) == 1:
                        raise
                    self._tokens_per_batch = len(rows) // 2 * width
                    continue
                yield rows, vectors
                waiting = waiting[len(rows) :]

    def _pad(self, features: dict[str, Any], rows: NDArray[np.int64], width: int) -> dict[str, Any]:
        tokenizer = self._model.tokenizer
        batch = dict(features)
        for name, values in features.items():
            if isinstance(values, list):
                padded = np.full((len(rows), width), tokenizer.pad_token_id if name == "input_ids" else 0)
                for line, row in zip(padded, rows.tolist(), strict=True):
                    start = width - len(values[row]) if tokenizer.padding_side == "left" else 0
                    line[start : start + len(values[row])] = values[row]
                batch[name] = torch.from_numpy(padded).to(self._model.device)
        return batch


def _padded_widths(lengths: NDArray[np.int64], limit: int | None) -> NDArray[np.int64]:
    """Lengths rounded up to a few widths, because half precision pays to set up each new shape."""
    step = np.where(lengths <= 48, 2, np.where(lengths <= 96, 8, 32))
    rounded = np.minimum(-(-lengths // step) * step, min(limit or 2**31, 2**31))
    return np.maximum(rounded, np.maximum(lengths, 1))


def _widen_token_embeddings(_module: torch.nn.Module, _inputs: object, features: dict[str, Any]) -> None:
    """Pooling is cheap, and loses digits in half precision."""
    for name in ("token_embeddings", "sentence_embedding"):
        if name in features:
            features[name] = features[name].float()


_loading = threading.Lock()


def load_encoder(identity: EncoderId) -> Encoder:
    """The encoder, loaded once per process however many threads ask for it."""
    with _loading:
        return _load(identity)


def faithful_encoder(encoding: Encoding) -> Encoder:
    """A store's encoder, if it still gives the embeddings that the store has."""
    encoder = load_encoder(encoding.encoder)
    if not encoding.agrees_with(encoder.encode([Encoding.PROBE])[0].tolist()):
        raise SentopicError(
            f"{encoding.encoder.name} gives other embeddings than when it filled this store, most likely after an "
            "upgrade of torch, transformers or sentence-transformers. Go back to the earlier versions, or encode "
            "everything afresh with `sentopic reencode`."
        )
    return encoder


@lru_cache(maxsize=2)
def _load(identity: EncoderId) -> Encoder:
    is_folder = Path(identity.name).is_absolute()
    if is_folder and identify_encoder(identity.name) != identity:
        raise SentopicError(
            f"The files of the encoder {identity.name} have changed since it was first used. "
            "Restore them: new embeddings would not be comparable with the old."
        )
    try:
        revision = None if is_folder else identity.revision
        model = SentenceTransformer(identity.name, revision=revision, device=str(best_device()))
    except (OSError, ValueError) as error:
        raise SentopicError(f"The encoder {identity.name} could not be loaded: {error}") from error
    return Encoder(model)
