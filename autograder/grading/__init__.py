"""From one submission to a report, and from a class to many."""
