"""The work itself, as plain functions over Arrow tables and tensors."""
