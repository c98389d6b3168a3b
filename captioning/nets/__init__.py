"""Encoders, decoders and training. Needs no Django.

Names load on first use (see __init__.pyi), so reading a card or the settings needs no torch.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
