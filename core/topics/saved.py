"""The files of a saved model. Kept apart from the model, so that moving them needs no torch."""

FORMAT_VERSION = 1

CARD_FILE = "model.json"  # format version, settings, encoder and vocabulary
WEIGHTS_FILE = "weights.safetensors"
TOPICS_FILE = "topics.json"  # the registry: ids, labels, words and sizes
MODEL_FILES = (CARD_FILE, WEIGHTS_FILE, TOPICS_FILE)
