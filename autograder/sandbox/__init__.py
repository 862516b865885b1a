"""Runs students' code in confined processes, and returns values. Never imports the lessons."""
