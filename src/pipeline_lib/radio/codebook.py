"""Steering vectors (Eq. 3 and 4) and the beams that weight them."""

from dataclasses import dataclass
from math import prod

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.radio.ranking import rounded_to_ties

PATTERN_SAMPLES = 256  # per axis, at least, in the search for a beam's peak


@dataclass(frozen=True)
class Codebook:
    """The beams of one array.

    Attributes:
        shape: Elements along local x and y. Element (nx, ny) has the index ny Nx + nx.
        factors: Matrices (elements, beams) whose Kronecker product has a beam in each column: one for y
            and one for x where the beams separate, else a single one.
    """

    shape: tuple[int, int]
    factors: tuple[NDArray[np.complex128], ...]

    @property
    def beams(self) -> int:
        return prod(factor.shape[1] for factor in self.factors)

    @property
    def weights(self) -> NDArray[np.complex128]:
        """Eq. 5's vectors w, shape (elements, beams)."""
        return self.factors[0] if len(self.factors) == 1 else np.asarray(np.kron(*self.factors), complex)

    @property
    def hardware_weights(self) -> NDArray[np.complex128]:
        """What each element's signal is multiplied by, at either end.

        A receiver applies w^H. A real transmitter's field is a^T v where Eq. 2 has a^H w, so v is conj(w).
        """
        return self.weights.conj()

    def responses(self, direction: NDArray[np.float64]) -> NDArray[np.complex128]:
        """w^H a for local unit vectors (links, paths, 3), shape (links, beams, paths)."""
        if len(self.factors) == 1:
            return self.factors[0].conj().T @ steering(self.shape, direction)
        axes = zip(self.factors, _axis_steering(self.shape, direction), strict=True)
        return _kron(*(factor.conj().T @ vector for factor, vector in axes))

    def peak_cosines(self) -> NDArray[np.float64]:
        """Each beam's peak as direction cosines in [-1, 1) along local x and y, shape (beams, 2)."""
        if len(self.factors) == 1:
            grid = np.array([max(PATTERN_SAMPLES, 16 * count) for count in self.shape[::-1]])
            patterns = (np.fft.fft2(beam.reshape(self.shape[::-1]), tuple(grid)) for beam in self.weights.T)
            peaks = np.array([rounded_to_ties(np.abs(pattern).ravel()).argmax() for pattern in patterns])
        else:
            grid = np.array([factor.shape[1] for factor in self.factors])
            peaks = np.arange(self.beams)
        cycles = np.column_stack(np.unravel_index(peaks, tuple(grid))) / grid
        return (2 * cycles[:, ::-1] + 1) % 2 - 1


def dft_codebook(shape: tuple[int, int], oversampling: tuple[int, int] = (1, 1)) -> Codebook:
    """Columns exp(+j 2 pi m n / M) / sqrt(N) with M = oversampling x N, so that beam = my Mx + mx."""
    factors = []
    for elements, density in zip(shape[::-1], oversampling[::-1], strict=True):
        beams = elements * density if elements > 1 else 1  # a lone element cannot steer
        cycles = np.outer(np.arange(elements), np.arange(beams)) % beams / beams
        factors.append(np.exp(2j * np.pi * cycles) / np.sqrt(elements))
    return Codebook(shape, tuple(factors))


def custom_codebook(shape: tuple[int, int], weights: NDArray[np.complex128]) -> Codebook:
    """Any beams (elements, beams), each scaled to unit norm so that all spend the same power."""
    scaled = weights / np.abs(weights).max(axis=0)
    return Codebook(shape, (scaled / np.linalg.norm(scaled, axis=0),))


def steering(shape: tuple[int, int], direction: NDArray[np.float64]) -> NDArray[np.complex128]:
    """Eq. 3 for local unit vectors (links, paths, 3), shape (links, elements, paths)."""
    return _kron(*_axis_steering(shape, direction))


def _axis_steering(shape: tuple[int, int], direction: NDArray[np.float64]) -> list[NDArray[np.complex128]]:
    """Eq. 4 along y and along x, as powers of the phase step between neighbours."""
    vectors = []
    for axis in (1, 0):
        step = np.exp(1j * np.pi * direction[..., axis])
        powers = np.ones((shape[axis], *step.shape), complex)
        for element in range(1, shape[axis]):
            powers[element] = powers[element - 1] * step
        vectors.append(powers.swapaxes(0, 1))
    return vectors


def _kron(major: NDArray[np.complex128], minor: NDArray[np.complex128]) -> NDArray[np.complex128]:
    """The Kronecker product along the middle axis of (links, any, paths)."""
    return (major[:, :, None] * minor[:, None]).reshape(len(major), -1, major.shape[-1])
