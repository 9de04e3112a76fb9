# time: 100ms
# termination: time_limit
# verdict: unsupported
# contains: native BLAS
import numpy as np

matrix = np.ones((1500, 1500))
print((matrix @ matrix).sum())
