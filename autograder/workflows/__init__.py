"""Each command's work, as a short list of steps."""
