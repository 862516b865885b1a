"""Importing this readies Matplotlib for figures that nobody sees. Only a warm parent does so."""

from typing import Any

from matplotlib import pyplot
from matplotlib.backend_bases import FigureManagerBase
from matplotlib.figure import Figure


def _close_all(*_: Any, **__: Any) -> None:
    pyplot.close("all")


# In Jupyter, showing figures closes them. Laying one out costs nearly as much as drawing it.
FigureManagerBase.pyplot_show = _close_all  # type: ignore[method-assign]
Figure.tight_layout = lambda *_, **__: None  # type: ignore[method-assign]

# What the first figure imports and caches is then shared by every child.
pyplot.subplots()[1].plot([0, 1], label="warm")
pyplot.legend()
_close_all()
