"""A store's tables into DuckDB or PostgreSQL, in one transaction that writes only what has changed."""

from sentopic.infra.loading.loader import Loaded, is_file, load, refresh

__all__ = ["Loaded", "is_file", "load", "refresh"]
