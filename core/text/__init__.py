"""From articles to sentences and lemmas."""
