"""From sentences to compact embeddings."""
