"""The operations that formulas are made of. Each computes what NumPy does, to the last bit unless it is not `exact`."""

import operator
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import special

Kind = Literal["number", "truth", "text", "time"]


@dataclass(frozen=True, eq=False)
class Operation:
    name: str
    compute: Callable[..., Any] | None = None  # None where only a database can; a term's `table` comes first
    kind: Kind = "number"
    monotone: bool = True  # in each argument, while the others stay as they are
    exact: bool = True  # every machine gets the same last bit


def _first(*conditions: bool) -> int:
    return (*conditions, True).index(True)


def _place(table: tuple[tuple[float, ...], str], value: float) -> int:
    edges, side = table
    return (bisect_left if side == "left" else bisect_right)(edges, value)


# What a row brings. The table starts with the column's name; a number's goes on with the codes that mean "empty".
NUMBER = Operation("number")
LOGARITHM = Operation("logarithm")  # a number that may be infinite
LABEL = Operation("label", kind="text")
TIME = Operation("time", kind="time")
INPUTS = (NUMBER, LOGARITHM, LABEL, TIME)

ADD = Operation("add", operator.add)
SUBTRACT = Operation("subtract", operator.sub)
MULTIPLY = Operation("multiply", operator.mul)
DIVIDE = Operation("divide", np.divide, monotone=False)
NEGATIVE = Operation("negative", operator.neg)
ABSOLUTE = Operation("absolute", abs, monotone=False)
MINIMUM = Operation("minimum", min)
MAXIMUM = Operation("maximum", max)
SIGN = Operation("sign", np.sign)
FLOOR = Operation("floor", np.floor)
CEIL = Operation("ceil", np.ceil)
RINT = Operation("rint", np.rint)
SQRT = Operation("sqrt", np.sqrt)
POWER = Operation("power", np.power, exact=False)
EXP = Operation("exp", np.exp, exact=False)
LOG = Operation("log", np.log, exact=False)
LOG1P = Operation("log1p", np.log1p, exact=False)
EXPIT = Operation("expit", special.expit, exact=False)
LOGIT = Operation("logit", special.logit, exact=False)
NDTR = Operation("ndtr", special.ndtr, exact=False)
NDTRI = Operation("ndtri", special.ndtri, exact=False)
INTERPOLATE = Operation("interp", lambda knots, value: np.interp(value, *knots))  # knots that never fall
ROUGHLY = Operation("roughly", float, exact=False)  # marks a sum that NumPy adds up in an order of its own

GREATER = Operation("greater", operator.gt, "truth")
AT_LEAST = Operation("greater_equal", operator.ge, "truth")
LESS = Operation("less", operator.lt, "truth")
AT_MOST = Operation("less_equal", operator.le, "truth")
EXCEEDS = Operation("exceeds", operator.gt, "truth", monotone=False)  # the same, whatever the bounds say
EQUAL = Operation("equal", operator.eq, "truth", monotone=False)
IS_EMPTY = Operation("isnan", lambda value: value != value, "truth", monotone=False)
AND = Operation("logical_and", operator.and_, "truth")
OR = Operation("logical_or", operator.or_, "truth")
NOT = Operation("logical_not", operator.not_, "truth")

# A selector gives an index, by which `CHOOSE` takes one of its further arguments.
FIRST = Operation("first", _first, monotone=False)  # of the conditions that hold, or else one past the last
PLACE = Operation("place", _place)  # among rising edges
LEVEL = Operation("level", lambda keys, key: keys.index(key) if key in keys else len(keys), monotone=False)
CHOOSE = Operation("choose", lambda index, *values: values[index], monotone=False)

REPLACE = Operation("replace", kind="text")
UNPADDED = Operation("unpadded", kind="text")  # a decimal without the zeros at its end
KEY = Operation("key", kind="text")  # of a label
MICROSECONDS = Operation("microseconds", float, monotone=False)  # of a time, since 1970
PERIOD = Operation("period", kind="time")  # of some microseconds in a zone; the table is day, week or month
TOTAL = Operation("total")  # of a value, over the rows of a period
TOTAL_SO_FAR = Operation("total_so_far")  # the same, over those that rank at least as high by two further arguments

MIRRORED = {GREATER: LESS, LESS: GREATER, AT_LEAST: AT_MOST, AT_MOST: AT_LEAST}
