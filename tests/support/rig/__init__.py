"""Real schedulers, workers and commands, which stop at every touch of a store so that a test can strike there."""
