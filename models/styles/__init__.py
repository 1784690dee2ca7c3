"""Learning styles from behaviour: rules, two networks, their contest, and the profile that comes of it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={"dbn": ["DBNClassifier"], "mlp": ["MultiTargetMLP"], "rbm": ["RBM"], "rules": ["RuleStyles"]},
)
