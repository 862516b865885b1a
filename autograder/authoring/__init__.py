"""How a lesson is declared."""
