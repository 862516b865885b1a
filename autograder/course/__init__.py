"""A course folder: its settings, its folders and its lessons."""
