"""The whole decision: a good link stays on the direct line, and a poor one turns to its scatterer."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pipeline_lib.geometry.boxes import CENTRE, Floats
from pipeline_lib.labelling import beam_counts, pair_rates, pointing_pairs
from pipeline_lib.radio.settings import Radio
from pipeline_lib.semantics.description import Description
from pipeline_lib.semantics.samples import Sample, rays_of, rotations_of

FORMAT_VERSION = 1


def decide(
    samples: Sequence[Sample],
    described: Sequence[Description],
    is_poor: NDArray,
    named: NDArray,
    radio: Radio,
) -> tuple[pa.Table, Floats]:
    """A row per sample, and the rates of staying and of the decision (samples, 2); NaN without rays."""
    direct = np.array([(each.rx_m - each.tx_m, each.tx_m - each.rx_m) for each in samples])
    aimed = np.array(
        [(own.departure[box], own.arrival[box]) for own, box in zip(described, named, strict=True)]
    )
    chosen = np.where(is_poor[:, None, None], aimed, direct)
    pairs = np.hstack(
        [pointing_pairs(ways[:, 0], ways[:, 1], radio, *rotations_of(samples)) for ways in (direct, chosen)]
    )
    rates, is_traced = np.full(pairs.shape, np.nan), np.array([each.rays is not None for each in samples])
    if traced := [each for each in samples if each.rays]:
        rates[is_traced] = np.nan_to_num(
            pair_rates(rays_of(traced), radio, pairs[is_traced], *rotations_of(traced))
        )

    centre_m = np.array([each.boxes[box][CENTRE] for each, box in zip(samples, named, strict=True)]).round(3)
    columns = {name: [each.key[name] for each in samples] for name in samples[0].key} | {"poor": is_poor}
    columns |= {
        f"scatterer_{axis}_m": pa.array(centre_m[:, i], mask=~is_poor) for i, axis in enumerate("xyz")
    }
    columns |= zip(("tx_beam", "rx_beam"), np.divmod(pairs[:, 1], beam_counts(radio)[1]), strict=True)
    columns["rate_gained"] = pa.array((rates[:, 1] - rates[:, 0]).round(4), mask=~is_traced)
    return pa.table(columns | {"format_version": [FORMAT_VERSION] * len(samples)}), rates
