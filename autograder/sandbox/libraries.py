"""Which slow libraries the warm parent should import before it forks a notebook's child."""

import re
import sys
from collections.abc import Iterable
from importlib.util import find_spec

# A notebook that mentions one of these gets it ready-made.
_KNOWN = {
    "scipy": ["scipy.linalg", "scipy.stats", "scipy.optimize"],
    "sklearn": [
        f"sklearn.{part}"
        for part in ("datasets", "linear_model", "metrics", "model_selection", "pipeline")
    ],
    "matplotlib": ["matplotlib.pyplot", "matplotlib.backends.backend_agg"],
    "pylab": ["pylab"],
    "pandas": ["pandas"],
    "seaborn": ["seaborn"],
    "sympy": ["sympy"],
    "IPython": ["IPython.display"],
    "ipywidgets": ["ipywidgets"],
}
_IMPORT = re.compile(r"^[ \t]*(?:import|from)[ \t]+([A-Za-z_][\w.]*)", re.MULTILINE)
# These start threads or windows when they are imported, which a fork would not survive.
_UNFORKABLE = {
    "autograder",
    "antigravity",
    "jax",
    "tensorflow",
    "keras",
    "polars",
    "turtle",
    "this",
}


def known_in(sources: Iterable[str]) -> list[str]:
    """For a student's code, which may not choose what an unconfined process imports."""
    imported = set(re.findall(r"(?:\bimport\s+|\bfrom\s+|%)(\w+)", "\n".join(sources)))
    return [module for name, parts in _KNOWN.items() if name in imported for module in parts]


def imported_by(sources: Iterable[str], local: Iterable[str]) -> list[str]:
    """For the instructor's code: every installed module that it imports."""
    left_out = _UNFORKABLE | {name.partition("/")[0].removesuffix(".py") for name in local}
    modules = dict.fromkeys(_IMPORT.findall("\n".join(sources)))
    packages = {module: module.partition(".")[0] for module in modules}
    return [
        module
        for module, package in packages.items()
        if package not in left_out and (package in sys.modules or find_spec(package))
    ]
