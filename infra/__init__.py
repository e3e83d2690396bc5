"""The outside world: the store, the cluster, MLflow, DuckDB and settings."""
