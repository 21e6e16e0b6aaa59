"""A trajectory's stitched images and true masks."""

import hashlib
from collections.abc import Sequence
from functools import partial

from pipeline_lib.errors import InputError
from pipeline_lib.formats.images import image_size, read_mask
from pipeline_lib.formats.raw_site import RawTrajectory
from pipeline_lib.sensing.stitching import Pixels, Stitcher


class TrajectoryViews:
    def __init__(self, trajectory: RawTrajectory, classes: Sequence[str]) -> None:
        description = trajectory.description
        self._images, self._masks = trajectory.images(), trajectory.masks()
        if not self._images:
            cause = f"holds no images that fit `{description.files.images}`"
            raise InputError(trajectory.folder, cause, "Correct `files.images`")
        self.frames = list(self._images)
        self.masked_frames = [frame for frame in self._masks if frame in self._images]
        first_files = {
            camera: path for files in reversed(self._images.values()) for camera, path in files.items()
        }
        sizes = {camera: image_size(path) for camera, path in first_files.items()}
        self.stitcher = Stitcher(description, sizes, trajectory.folder)
        self.shape = self.stitcher.shape
        self._read_mask = partial(read_mask, mask_values=description.mask_values, classes=classes)

    def image(self, frame: int) -> Pixels:
        return self.stitcher.read(self._images[frame])

    def mask(self, frame: int) -> Pixels:
        return self.stitcher.read(self._masks[frame], self._read_mask)

    def fingerprint(self) -> str:
        """A digest of the first frame's files, which names the trajectory wherever it is moved."""
        digest = hashlib.sha256()
        for _, path in sorted(self._images[self.frames[0]].items()):
            digest.update(path.read_bytes())
        return digest.hexdigest()
