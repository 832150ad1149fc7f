"""Networks in order of energy."""

import numpy as np

from sedlab.jneat.compiled import compiled


@compiled
def rank(order: np.ndarray, energy: np.ndarray) -> None:
    """Sort the indices in `order` by falling energy. Ties keep their order.

    This runs for every population at every step, so it is a radix sort, on energies in 2^21 levels.
    """
    low = high = energy[order[0]]
    for index in order:
        low, high = min(low, energy[index]), max(high, energy[index])
    scale = (2**21 - 1) / max(high - low, 1e-300)
    keys, spare = np.empty(len(order), np.int64), np.empty(len(order), np.int64)
    for place in range(len(order)):
        keys[place] = int((high - energy[order[place]]) * scale) << 32 | order[place]
    ends = np.empty(129, np.int32)
    for shift in (32, 39, 46):
        ends.fill(0)
        for key in keys:
            ends[(key >> shift & 127) + 1] += 1
        for digit in range(128):
            ends[digit + 1] += ends[digit]
        for key in keys:
            spare[ends[key >> shift & 127]] = key
            ends[key >> shift & 127] += 1
        keys, spare = spare, keys
    for place in range(len(order)):
        order[place] = keys[place] & 0xFFFFFFFF
