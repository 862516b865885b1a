"""Reads, repairs and plans notebooks as plain JSON: importing nbformat takes seconds."""
