"""Measures diagnosis on model-labelled answers. Run `python -m benchmarks.diagnosis`."""
