"""The marking page: a Jupyter Server extension, and the static files that it serves."""


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": "autograder.marking.server"}]
