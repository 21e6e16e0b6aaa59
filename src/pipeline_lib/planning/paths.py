"""The names of results that more than one rule knows."""

from pathlib import Path
from typing import Any

CHECKED = "results/checks/{site}.passed"
RAYS = "results/rays/{site}/{trajectory}.parquet"
LINKS = "results/rays/{site}/{trajectory}.links.parquet"
VOXELS = "results/voxels/{site}.npz"
TRACK = "results/tracks/{site}/{trajectory}.parquet"
LABELS = "results/labels/{site}/{trajectory}.parquet"
SEGMENTER = "results/segmenter/{sources}.pt"
SEGMENTATION_SCORES = "results/segmentation/{sources}/{site}/{trajectory}.json"
CLASS_MAPS = "results/segmentation/{sources}/{site}/{trajectory}.frames"
DYNAMIC_MASKS = "results/dynamic/{sources}/{site}/{trajectory}.frames"
SURFACES = "results/surfaces/{site}.parquet"
OBJECTS = "results/objects/{sources}/{site}/{trajectory}.parquet"
PRETRAINED = "results/pretrain/{model}/{split}/{sources}.pt"
PUBLISHED = "results/finetune/{site}.pt"
RUN = "results/runs/{model}/{split}/{site}/{fraction}/{seed}"
STATIC_RAYS = "results/static/{site}/{trajectory}/rays.parquet"
STATIC_BLOCKAGE = "results/static/{site}/{trajectory}/blockage.parquet"
SCORES = "results/{scope}evaluation/scores/{site}.parquet"
HITS_FIGURE = "results/evaluation/sites/{site}/hits.png"
FRAME_FIGURE = "results/evaluation/sites/{site}/frame.png"


def filled(patterns: dict[str, str], **wildcards: str) -> dict[str, Any]:
    return {kind: Path(pattern.format(**wildcards)) for kind, pattern in patterns.items()}
