"""A helper module: it goes to students, and their code can import it."""

STATIONS = ["Harbour", "Market", "Park", "University"]
