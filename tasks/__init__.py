"""Prefect tasks: read a shard, call core, write a shard, return a small receipt."""
