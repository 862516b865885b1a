"""Finds work that is too alike, and shows it to a person. Nothing here changes a mark."""
