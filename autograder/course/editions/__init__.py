"""An edition is one version of an assignment's handout, which students may still hold."""
