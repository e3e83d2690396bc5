"""Prefect flows, each reading as its list of stages."""
