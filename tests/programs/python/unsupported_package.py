# termination: exited 1
# verdict: unsupported
# contains: the package scipy
from scipy.special import comb
