"""An epoch of the Table I network in float32, against encoding every window separately.

Both sides read 1080 x 720 masks and the voxels from disk, and take one Adam step per 32 windows. The baseline
sums its gradients over four windows at a time, to fit in memory. The two must give the same scores from the
same weights. Beamsight's pass over the frames before its first epoch is left out, as it happens once.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from benchmarks.measure import Comparison, timed
from pipeline_lib.formats.frame_stack import write_frame_stack
from pipeline_lib.formats.voxel_file import save_voxels
from pipeline_lib.models.paper import PaperNetwork
from pipeline_lib.models.settings import Model
from pipeline_lib.training.examples import Examples
from pipeline_lib.training.loop import new_optimiser, train_epoch
from pipeline_lib.training.paper_scorer import PaperScorer
from pipeline_lib.training.settings import Training
from tests.training.plain import plain_scores
from tests.training.prepared import prepared_site

MODEL = Model(name="paper")
TRAINING = Training(bfloat16=False, device="cpu")
WINDOWS_AT_A_TIME = 4


def compare(scratch: Path) -> Iterator[Comparison]:
    for windows in (32, 256):
        yield _time_both(_examples(scratch / str(windows), windows))


def _time_both(examples: Examples) -> Comparison:
    network = PaperNetwork(stations=2, pairs=256, lstm_width=MODEL.lstm_width)
    optimiser, windows = new_optimiser(network), examples.windows
    scorer = PaperScorer(network, examples, TRAINING)
    scorer.select(windows)
    scorer.remember(windows, np.random.default_rng(0))
    beamsight_s, _ = timed(lambda: train_epoch(scorer, optimiser, windows, TRAINING, epoch=1, seed=0))
    with torch.no_grad():
        ((scores, _),) = scorer.scores([windows[:2]])
        torch.testing.assert_close(scores, plain_scores(network, examples, windows[:2]), atol=1e-4, rtol=1e-4)
    baseline_s, _ = timed(lambda: _plain_epoch(network, optimiser, examples))
    return Comparison(
        "train", f"{len(windows)} windows", "every window encoded separately", baseline_s, beamsight_s
    )


def _plain_epoch(network: PaperNetwork, optimiser: torch.optim.Optimizer, examples: Examples) -> None:
    network.train()
    for batch in np.random.default_rng(0).permutation(examples.windows).reshape(-1, TRAINING.batch_windows):
        optimiser.zero_grad()
        for part in batch.reshape(-1, WINDOWS_AT_A_TIME):
            winners = torch.tensor(examples.links_of(part).pairs[:, 0]).long()
            torch.nn.functional.cross_entropy(plain_scores(network, examples, part), winners).backward()
        optimiser.step()


def _examples(folder: Path, windows: int) -> Examples:
    """One trajectory, on which a vehicle crosses the floor."""
    frames = windows + MODEL.window - 1 + MODEL.horizon
    site = prepared_site(folder, "site", trajectories=1, frames=frames, sensing=True)
    masks = (
        (frame, np.pad(np.ones((40, 60), bool), ((300, 380), (frame, 1020 - frame))))
        for frame in range(frames)
    )
    write_frame_stack(site.trajectories[0].masks, masks)
    voxels = np.random.default_rng(0).uniform(-0.5, 0.5, (61, 41, 21, 3)).astype(np.float32)
    save_voxels(site.voxels, voxels, [[0, 0, 0], [60, 40, 20]])
    return Examples([site], MODEL)
