"""The applicability domain: the inputs on which a model has been seen to work."""

from decision_lib.domain.flags import Flags
from decision_lib.domain.learning import learn_domain
from decision_lib.domain.model import Domain

__all__ = ["Domain", "Flags", "learn_domain"]
