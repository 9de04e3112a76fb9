# stdout: "array([[0.        , 0.14285714, 0.28571429],\n       [0.42857143, 0.57142857, 0.71428571]]) 0.1 [1.e-09 1.e+09] [-3.+4.j]\n[[-2.   1. ]\n [ 1.5 -0.5]] [ 1. 54.] [ 6. +0.j        -1.5+0.8660254j -1.5-0.8660254j]\n[-9223372036854775808 -9223372036854775808                   -1] [18446744073709551615]\ndivide by zero encountered in divide\ndivide by zero encountered in log\ninvalid value encountered in sqrt\noverflow encountered in scalar multiply\noverflow encountered in reduce\noverflow encountered in scalar multiply\nfine\ninvalid value encountered in divide\n[True, True, True, True, True, True, True, True, True, True]\n12157665459056928801\n"
# The expected output is that of numpy 2.2.6 on x86-64 Linux.
import warnings
from decimal import Decimal

import numpy as np

a = np.arange(6.0).reshape(2, 3)
print(repr(a / 7), np.float32(0.1), np.array([1e-9, 1e9]), np.array([1 + 2j]) ** 2)
print(np.linalg.inv([[1, 2], [3, 4]]), np.linalg.eigvalsh(a @ a.T), np.fft.fft([1, 2, 3]))
with np.errstate(all="ignore"):
    print(np.array([np.inf, np.nan, -1.5]).astype(int), np.array([-1.0]).astype("u8"))
risks = [lambda: 1 / a, lambda: np.log(a), lambda: np.sqrt(-a), lambda: np.float64(1e308) * 10]
risks += [lambda: np.prod([1e200] * 2), lambda: np.int64(2**62) * 4, lambda: a + np.inf]
for risk in risks:
    with np.errstate(all="raise"):
        try:
            risk()
            print("fine")
        except FloatingPointError as error:
            print(error)
warnings.simplefilter("error")
try:
    a /= a
except RuntimeWarning as warning:
    print(warning)
x, exact = np.longdouble(7) / 10, Decimal(7) / 10
rise = exact.exp()
sinh, cosh = (rise - 1 / rise) / 2, (rise + 1 / rise) / 2
pairs = [(np.exp(x), rise), (np.log(x), exact.ln()), (np.log10(x), exact.log10())]
pairs += [(x**x, exact**exact), (np.sinh(x), sinh), (np.tanh(x), sinh / cosh)]
pairs += [(np.arcsinh(np.sinh(x)), exact), (np.arccosh(np.cosh(x)), exact)]
pairs += [(np.arctanh(np.tanh(x)), exact), (np.log1p(np.expm1(x / 9)), exact / 9)]
print([abs(Decimal(str(actual)) - expected) < 1e-18 for actual, expected in pairs])
print(int(np.longdouble(3) ** 40))
