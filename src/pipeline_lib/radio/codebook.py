"""Steering vectors (Eq. 3 and 4) and the beams that weight them."""

from dataclasses import dataclass
from functools import reduce
from math import prod

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.geometry.phasor import phasor
from pipeline_lib.radio.ranking import rounded_to_ties

PATTERN_SAMPLES = 256  # per axis, at least, in the search for a beam's peak


@dataclass(frozen=True)
class Codebook:
    """The beams of one array.

    Attributes:
        shape: Elements along local x and y. Element (nx, ny) has the index ny Nx + nx.
        factors: Matrices (elements, beams) whose Kronecker product has a beam in each column: one for y
            and one for x for DFT beams, else a single one.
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

    def responses(self, direction: NDArray[np.float64]) -> tuple[NDArray[np.complex128], list[NDArray]]:
        """w^H a for local unit vectors (links, paths, 3), but for a constant phase of each beam.

        Returns:
            A phase (links, paths) that all beams share, and factors (beams, links, paths) whose `kron` it
            multiplies. Those of DFT beams are real, which halves the work of a search.
        """
        if len(self.factors) == 1:
            response = _combined(self.factors[0].conj().T, steering(self.shape, direction))
            return np.ones(response.shape[1:], complex), [response]
        middle_half_waves = (np.array([*self.shape, 1]) - 1) / 2
        axes = zip(self.factors, (direction[..., 1], direction[..., 0]), strict=True)
        factors = [_dft_responses(len(factor), factor.shape[1], cosine) for factor, cosine in axes]
        return phasor(direction @ (np.pi * middle_half_waves)), factors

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


def sector_codebook(shape: tuple[int, int], first_deg: float, last_deg: float, beams: int) -> Codebook:
    """Beams at even angles from broadside toward local x."""
    cosines = np.sin(np.deg2rad(np.linspace(first_deg, last_deg, beams)))
    return custom_codebook(shape, steering(shape, np.outer(cosines, [1, 0, 0])[None])[:, 0])


def custom_codebook(shape: tuple[int, int], weights: NDArray[np.complex128]) -> Codebook:
    """Any beams (elements, beams), each scaled to unit norm so that all spend the same power."""
    scaled = weights / np.abs(weights).max(axis=0)
    return Codebook(shape, (scaled / np.linalg.norm(scaled, axis=0),))


def steering(shape: tuple[int, int], direction: NDArray[np.float64]) -> NDArray[np.complex128]:
    """Eq. 3 and 4 for local unit vectors (links, paths, 3), shape (elements, links, paths)."""
    steps_rad = np.pi * direction
    return kron([phasor(np.multiply.outer(np.arange(shape[axis]), steps_rad[..., axis])) for axis in (1, 0)])


def kron(factors: list[NDArray]) -> NDArray:
    """The Kronecker product along the first axis."""
    return reduce(lambda major, minor: (major[:, None] * minor).reshape(-1, *minor.shape[1:]), factors)


def _dft_responses(elements: int, beams: int, cosine: NDArray[np.float64]) -> NDArray[np.float64]:
    """Seen from the middle of a row, elements d either side add to 2 cos(d (path's step - beam's step))."""
    distance = np.arange(elements // 2, elements) - (elements - 1) / 2
    weights = phasor(np.outer(distance, 2 * np.pi * np.arange(beams) / beams))
    weights *= np.where(distance > 0, 2, 1)[:, None] / np.sqrt(elements)
    waves = phasor(np.multiply.outer(np.pi * distance, cosine))
    return _combined(np.vstack([weights.real, weights.imag]).T, np.vstack([waves.real, waves.imag]))


def _combined(weights: NDArray, signals: NDArray) -> NDArray:
    """(beams, elements) times (elements, links, paths), link by link so that rounding ignores the batch."""
    result = np.empty((len(weights), *signals.shape[1:]), signals.dtype)
    np.matmul(np.ascontiguousarray(weights), signals.swapaxes(0, 1), out=result.swapaxes(0, 1))
    return result
