"""Looks for the line at fault in a wrong function, by reading it and by trying small changes."""
