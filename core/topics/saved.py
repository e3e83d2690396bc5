"""The files of a saved model. Kept apart from the model, so that moving them needs no torch."""

from collections.abc import Mapping
from pathlib import Path

FORMAT_VERSION = 6

CARD_FILE = "model.json"  # format version, settings, encoder and vocabulary
WEIGHTS_FILE = "weights.safetensors"
TOPICS_FILE = "topics.json"  # the registry: ids, labels, words and sizes
MODEL_FILES = (CARD_FILE, WEIGHTS_FILE, TOPICS_FILE)


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
