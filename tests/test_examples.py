from pathlib import Path

import pandas as pd
import pytest

import decision_flows
from decision_lib import audit

EXAMPLES = Path(decision_flows.__file__).parent / "examples"
