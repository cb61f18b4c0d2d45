"""Polynomials as vectors of coefficients, highest power first. They build on `linalg`."""
