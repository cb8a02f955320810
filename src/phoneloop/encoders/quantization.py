"""Products in 8 bits that are the same on every processor, and lose little to outliers."""

import numpy as np

# Without VNNI, x86 adds the products of two neighbouring inputs in 16 bits, and saturates.
# Inputs reach 255, so two neighbouring weights may add up to 32767 // 255.
PAIR_LIMIT = 128

BLOCK = 64  # the size of a head in every Whisper, and so a divisor of every width
_FOUR = 0.5 - np.eye(4)
HADAMARD = np.kron(_FOUR, np.kron(_FOUR, _FOUR))  # its own inverse; its rows add up to 1


def quantize(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[input, output] as integers, and a scale for each output.

    The usual cure for saturation is 7 bits. Limiting the pairs keeps most of the eighth.
    """
    pairs = matrix[0::2] + matrix[1::2]
    peaks = np.maximum(np.abs(matrix).max(axis=0), np.abs(pairs).max(axis=0))
    scales = np.maximum(peaks, 1e-20) / (PAIR_LIMIT - 1)  # rounding a pair adds 1 at most
    return np.rint(matrix / scales).astype(np.int8), scales.astype(np.float32)


def rotate(array: np.ndarray) -> np.ndarray:
    """Spread each dimension of the last axis over its block. A second rotation undoes the first.

    It keeps a vector's mean and length, so it commutes with layer normalization.
    """
    return (array.reshape(-1, BLOCK) @ HADAMARD).reshape(array.shape)
