"""Which encoder, exactly. Embeddings from different weights must never meet in one model."""

import math
from pathlib import Path
from typing import ClassVar

from pydantic import BaseModel

from sentopic.core.digest import digest, digest_bytes
from sentopic.core.errors import SentopicError

ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_TOLERANCE = 0.1  # of an embedding's length, which is a cosine of 0.995


class EncoderId(BaseModel, frozen=True):
    name: str  # a model on the Hugging Face Hub, or an absolute folder
    revision: str  # the Hub's commit, or a hash of the folder's files

    def answers_to(self, name: str) -> bool:
        return self.name in (str(Path(name).expanduser().resolve()), *_hub_names(name))


class Encoding(BaseModel, frozen=True):
    """How a store's sentences are encoded. The same weights may give other embeddings under other libraries."""

    PROBE: ClassVar[str] = "The central bank held its rate on Thursday, and the home team won the final."

    encoder: EncoderId
    edition: int = 0  # how often the store has been encoded afresh
    probe: list[float] | None = None  # the embedding of PROBE, once a worker has given it

    def agrees_with(self, probe: list[float]) -> bool:
        """Half precision and other hardware stay well within this."""
        if self.probe is None:
            return True
        return len(probe) == len(self.probe) and math.dist(probe, self.probe) <= _TOLERANCE * math.hypot(*self.probe)


def identify_encoder(name: str) -> EncoderId:
    """Pin `name` to today's weights, without loading them."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        return EncoderId(name=str(folder.resolve()), revision=_folder_revision(folder))

    from huggingface_hub import hf_hub_download  # slow to import, and a store's later runs never need it

    for repository in _hub_names(name):
        for filename in ("modules.json", "config.json"):
            try:
                snapshot = Path(hf_hub_download(repository, filename)).parent
            except (OSError, ValueError):
                continue
            return EncoderId(name=repository, revision=snapshot.name)
    raise SentopicError(
        f"The encoder {name!r} is neither a folder nor a model that could be fetched from the Hugging Face "
        "Hub. Check its name and the connection, or give the folder of a downloaded model."
    )


def _hub_names(name: str) -> list[str]:
    return [name] if "/" in name else [f"sentence-transformers/{name}", name]


def _folder_revision(folder: Path) -> str:
    files = (file.relative_to(folder) for file in sorted(folder.rglob("*")) if file.is_file())
    shown = (file for file in files if not any(part.startswith(".") for part in file.parts))
    return digest([(file.as_posix(), digest_bytes((folder / file).read_bytes())) for file in shown])
