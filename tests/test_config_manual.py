"""config/README.md lists every setting, with its true default."""

import re
from pathlib import Path

import pytest
import yaml
from pydantic_core import to_jsonable_python

from pipeline_lib.config import Config, SiteEntry, load_config
from pipeline_lib.evaluation.settings import Runs
from pipeline_lib.radio.settings import Array
from pipeline_lib.semantics.settings import Learning, Rooms
from pipeline_lib.settings import Settings
from pipeline_lib.simulation.blender.settings import BlendSite
from pipeline_lib.simulation.settings import Factory, WallStations
from pipeline_lib.training.settings import Training

FOLDER = Path(__file__).parents[1] / "config"
MANUAL = (FOLDER / "README.md").read_text()
SECTIONS = {name: type(value) for name, value in Config() if isinstance(value, Settings)}
MODELS = {f"`{name}`": model for name, model in SECTIONS.items()} | {
    "Top level": Config,
    "An entry of `evaluation.runs`": Runs,
    "`semantics.rooms`": Rooms,
    "`semantics.learning`": Learning,
    "`sites.NAME`": SiteEntry,
    "`sites.NAME.factory`": Factory,
    "`sites.NAME.factory.wall_stations`": WallStations,
    "`sites.NAME.blend`": BlendSite,
    "`radio.base_station` and `radio.user`": Array,
}
LISTED_ELSEWHERE = {
    "Top level": SECTIONS,
    "`finetune`": Training.model_fields,
    "`semantics`": ("rooms", "learning"),
}


@pytest.mark.parametrize(("heading", "model"), MODELS.items())
def test_a_section_lists_its_keys_and_defaults(heading, model):
    text = MANUAL.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    rows = dict(re.findall(r"^\| `(\w+)` \| (?:`(.+?)` \|)?", text, re.MULTILINE))
    assert set(rows) == set(model.model_fields) - set(LISTED_ELSEWHERE.get(heading, ()))
    for key, default in rows.items():
        assert not default or yaml.safe_load(default) == to_jsonable_python(model.model_fields[key].default)


def test_the_example_and_the_shipped_configs_are_valid(tmp_path):
    example = tmp_path / "example.yaml"
    example.write_text(re.search(r"```yaml\n(.+?)```", MANUAL, re.DOTALL)[1])
    for path in (example, *FOLDER.rglob("*.yaml")):
        beneath = [FOLDER / "benchmark.yaml"] if path.name == "stress.yaml" else []
        assert load_config(*beneath, path).sites["target"].role != "source"
