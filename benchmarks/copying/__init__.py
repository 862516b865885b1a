"""Measures `autograder similar` on simulated classes. Run `python -m benchmarks.copying`."""
