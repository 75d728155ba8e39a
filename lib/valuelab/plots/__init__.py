"""Drawing: one theme, and functions that draw on given axes.

The names in __init__.pyi are imported when first used, so a progress bar needs no matplotlib.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
