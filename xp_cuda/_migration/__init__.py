"""The `coverage` and `migrate` commands."""
