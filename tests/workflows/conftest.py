from classroom import canvas, room  # noqa: F401
