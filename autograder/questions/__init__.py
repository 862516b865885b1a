"""The kinds of question, behind one protocol."""
