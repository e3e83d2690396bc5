"""The one hash behind document ids and file names. Stores depend on its output never changing."""

import hashlib
import json
import re

DIGEST_LENGTH = 24  # 96 bits: a clash among a billion documents has a chance of 1e-11


def digest_bytes(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:DIGEST_LENGTH]


def is_digest(name: str) -> bool:
    return bool(re.fullmatch(f"[0-9a-f]{{{DIGEST_LENGTH}}}", name))


def digest(*parts: object) -> str:
    """A name for a sequence of JSON values."""
    return digest_bytes(json.dumps(parts, sort_keys=True).encode())
