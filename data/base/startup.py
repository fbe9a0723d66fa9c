"""Interpreter settings that shorten a lexshift process. They are global, so the Python API never applies them."""

import atexit
import gc
import sys

GC_THRESHOLD = 50_000  # allocations between collections; imports allocate many objects and no garbage
# Through the scipy module, `scipy.sparse` would import every submodule of numpy, including f2py and testing.
LAZY_IMPORTERS = ("lexshift.", "scipy._lib._array_api.")


def configure_interpreter() -> None:
    """Load the modules that lexshift imports on first use, collect garbage less often, and not at exit."""
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(gc.freeze)
    if sys.version_info >= (3, 15):
        sys.set_lazy_imports_filter(lambda importer, *_: f"{importer}.".startswith(LAZY_IMPORTERS))
        sys.set_lazy_imports("all")
