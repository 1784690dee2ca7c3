"""The early warning: who will not pass, why, and with what grade."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "bp": ["BPNetwork"],
        "grade": ["GradeInterval"],
        "paper": ["PaperInputs"],
        "predictor": ["RiskPredictor"],
    },
)
