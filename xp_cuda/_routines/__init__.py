"""The public functions, written once over the backend primitives."""
