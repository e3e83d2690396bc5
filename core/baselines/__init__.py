"""The field's other topic models, one to a file. docs/baselines.md gives their equations and settings."""
