# stdout: "True\n"
# Special methods are numpy's own code, and operators take the fast paths.
import itertools
import operator
import warnings

import numpy as np


def try_call(function, *args):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = repr(function(*args))
        except Exception as error:
            result = repr(error)
    return result, [str(warning.message) for warning in caught]


class Subclass(np.int64):
    def __radd__(self, other):
        return "own"

    __gt__ = __radd__


assert [1 + Subclass(3), np.int64(1) + Subclass(3), np.int64(1) < Subclass(3)] == ["own"] * 3
assert (Subclass(3) + 1, Subclass(3) * Subclass(3), np.arange(9)[Subclass(3)]) == (4, 9, 3)
np.seterr(all="warn")
wholes = [0, 1, -1, 7, -7, 2**31, -(2**31), 2**53 + 1, 2**59, 2**63 - 1, -(2**63)]
reals = [0.0, -0.0, 1.5, -3.0, 1e308, 5e-324, 1e-200, 2.0**53, float("inf"), float("nan")]
scalars = [*map(np.int64, wholes), *map(np.float64, reals)]
others = [*scalars, *wholes, *reals, 2**64, True]
checked = 0
for a, b in itertools.product(scalars, others):
    for name in "add sub mul truediv floordiv mod and xor lt le eq ne gt ge".split():
        special_method = getattr(type(a), f"__{name}__")
        expected = try_call(special_method, a, b)
        if expected[0] != "NotImplemented":
            assert try_call(getattr(operator, f"__{name}__"), a, b) == expected, (name, a, b)
            checked += 1

grid = np.arange(24).reshape(4, 6)
arrays = [grid[1], grid[::-1, 1::2], grid.T / 2, grid % 2 == 0, grid.astype(">i8"), np.array(5)]
arrays += [np.broadcast_to(grid[0], (2, 6)), grid.astype(np.int32)]
keys = [0, -1, 5, 6, -7, np.int64(2), True, 1.0, (), (1, 2), (-1, np.int64(-3)), (0, 9), (1, 1, 1)]
for array, key in itertools.product(arrays, keys):
    assert try_call(operator.getitem, array, key) == try_call(array.__getitem__, key), key
    for value in 3, -(2**59), 2**63, 2.5, np.int64(9), np.float64(-1.5), True, "x":
        before = array.copy()
        actual = try_call(operator.setitem, array, key, value), array.tolist()
        if array.flags.writeable:
            array[...] = before
        assert actual == (try_call(array.__setitem__, key, value), array.tolist()), (key, value)
print(checked > 10000)
