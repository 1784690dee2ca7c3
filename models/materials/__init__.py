"""Which styles a learning object suits, after the paper "Fuzzy Classification Approach to Select Learning Objects
Based on Learning Styles in Intelligent E-Learning Systems"."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__, submod_attrs={"fcm": ["AnchoredFuzzyCMeans", "FuzzyCMeans"], "fit": ["memberships"], "record": ["Record"]}
)
