"""The registered model's loader: what `mlflow.pyfunc.load_model` calls."""

from typing import Any

import pandas as pd

from sentopic.core.errors import SentopicError
from sentopic.core.estimator import SentenceETM


class SentenceTopics:
    def __init__(self, model: SentenceETM) -> None:
        self._model = model

    def predict(self, texts: Any, params: dict[str, Any] | None = None) -> pd.DataFrame:
        """One row per sentence, from a list of texts or a frame with a `text` column or a single column."""
        if isinstance(texts, pd.DataFrame):
            if "text" not in texts and len(texts.columns) != 1:
                raise SentopicError(f"The frame needs a column named 'text'; it has {list(texts.columns)}.")
            texts = texts["text"] if "text" in texts else texts.iloc[:, 0]
        sentences = self._model.transform([texts] if isinstance(texts, str) else texts).to_pandas()
        labels = self._model.topics().to_pandas().set_index("topic_id")["label"]
        return sentences.assign(label=sentences["topic_id"].map(labels))


def _load_pyfunc(folder: str) -> SentenceTopics:
    return SentenceTopics(SentenceETM.load(folder))
