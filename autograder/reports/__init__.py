"""Shows marks: in the terminal, as feedback pages and as the class report."""
