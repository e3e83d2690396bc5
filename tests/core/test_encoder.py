import random

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Dense, Pooling, StaticEmbedding
from tokenizers import Tokenizer

from sentopic.core.encoding.encoder import Encoder, load_encoder
from sentopic.core.encoding.identity import ENGLISH_ENCODER, identify_encoder
from sentopic.core.encoding.storage import as_matrix, quantise
from sentopic.core.errors import SentopicError

import newsroom

SENTENCES = [newsroom.story("finance", random.Random(n), n) for n in (1, 30, 2, 5, 1, 0, 3)] + ["Oui, à Genève 😀"]


@pytest.fixture
def model():
    return SentenceTransformer(ENGLISH_ENCODER)


def cosines(one, other):
    return (one * other).sum(axis=1) / np.linalg.norm(one, axis=1) / np.linalg.norm(other, axis=1)


@pytest.mark.parametrize("dtype", [None, torch.float32, torch.bfloat16])
def test_it_agrees_with_sentence_transformers(model, dtype):
    encoder = Encoder(model, dtype)
    assert dtype in (None, encoder.dtype)
    assert cosines(encoder.encode(SENTENCES), model.encode(SENTENCES)).min() >= 0.999


@pytest.mark.parametrize("pooling", ["cls", "mean", "max", "lasttoken"])
def test_it_keeps_the_models_pooling_prompt_and_limits(model, pooling):
    modules = [model[0], Pooling(384, pooling, include_prompt=False), Dense(384, 64)]
    custom = SentenceTransformer(
        modules=modules, prompts={"p": "news item: "}, default_prompt_name="p", truncate_dim=48
    )
    custom.max_seq_length = 21
    np.testing.assert_allclose(Encoder(custom, torch.float32).encode(SENTENCES), custom.encode(SENTENCES), atol=1e-4)
    assert cosines(Encoder(custom, torch.bfloat16).encode(SENTENCES), custom.encode(SENTENCES)).min() >= 0.999


def test_it_takes_a_model_that_is_no_transformer(model):
    tokenizer = Tokenizer.from_str(model.tokenizer.backend_tokenizer.to_str())
    static = SentenceTransformer(modules=[StaticEmbedding(tokenizer, embedding_dim=8)])
    np.testing.assert_allclose(Encoder(static).encode(SENTENCES), static.encode(SENTENCES), atol=1e-6)


def test_a_model_that_overflows_in_half_precision_stays_in_full(model):
    with torch.no_grad():
        model[0].auto_model.embeddings.word_embeddings.weight.mul_(1e6)
    assert Encoder(model, torch.float16).dtype == torch.float32


def test_a_repeated_sentence_is_encoded_once(model):
    encoder, seen = Encoder(model, torch.float32), []
    model.register_forward_pre_hook(lambda _, inputs: seen.append(len(inputs[0]["input_ids"])))
    vectors = encoder.encode(["One.", "Two.", "One.", "One."])
    assert sum(seen) == 2
    np.testing.assert_array_equal(vectors[0], vectors[3])


def test_a_batch_that_does_not_fit_is_halved(model):
    sentences = [f"Number {n}." for n in range(20)]
    expected, encoder = model.encode(sentences), Encoder(model, torch.float32)

    def small_device(_, inputs):
        if len(inputs[0]["input_ids"]) > 3:
            raise torch.OutOfMemoryError

    model.register_forward_pre_hook(small_device)
    np.testing.assert_allclose(encoder.encode(sentences), expected, atol=1e-5)


def test_an_encoder_is_pinned_and_loaded_once():
    identity = identify_encoder("all-MiniLM-L6-v2")
    assert (identity.name, len(identity.revision)) == (ENGLISH_ENCODER, 40)
    assert load_encoder(identity) is load_encoder(identify_encoder(ENGLISH_ENCODER))


def test_a_folder_that_has_changed_is_refused(model, tmp_path):
    model.save(str(tmp_path), create_model_card=False)
    identity = identify_encoder(str(tmp_path))
    (tmp_path / "sentence_bert_config.json").write_text('{"max_seq_length": 8}')
    with pytest.raises(SentopicError, match="have changed"):
        load_encoder(identity)


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(SentopicError, match="absent"):
        identify_encoder(str(tmp_path / "absent"))


@given(st.integers(0, 1000), st.floats(1e-3, 1e3))
def test_stored_embeddings_come_back(seed, length):
    vectors = (length * np.random.default_rng(seed).normal(size=(4, 384))).astype(np.float32)
    stored = quantise(vectors)
    restored = as_matrix(stored["embedding"]) * stored["scale"].to_numpy()[:, None]
    assert cosines(restored, vectors).min() >= 0.9995
    np.testing.assert_allclose(np.linalg.norm(restored, axis=1), np.linalg.norm(vectors, axis=1), rtol=0.005)
