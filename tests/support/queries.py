"""A store's tables as plain rows."""

from sentopic import Results


def rows(store, query):
    return [tuple(row.values()) for row in Results(store).sql(query).to_pylist()]
