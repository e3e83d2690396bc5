"""From a model's rows to named topics and the published tables."""
