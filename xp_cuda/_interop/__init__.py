"""The protocols by which other libraries use our arrays."""
