"""Measurements, which are run by hand."""
