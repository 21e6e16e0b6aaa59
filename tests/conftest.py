import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """Third-party files, which cannot be part of the project."""
    folder = os.environ.get("BEAMSIGHT_DATA")
    if not folder:
        pytest.skip("set BEAMSIGHT_DATA to a folder that holds insite/ and deepsense/")
    return Path(folder).resolve()
