"""The adaptive student model: which style to teach in next, and what each result says about the learner.

After the paper "Automatic student modeling in adaptive educational systems through probabilistic learning style
combinations". Arrays have a row per learner and a column for each of the four dimensions that material can suit.
A combination holds 0 for a dimension's pole below zero (active, sensing, visual, sequential) and 1 for the other.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "bayes": ["BayesSelector"],
        "selectors": ["GeneticSelector", "MarkovSelector", "OracleSelector", "RandomSelector"],
    },
)
