"""A module for each outside system."""
