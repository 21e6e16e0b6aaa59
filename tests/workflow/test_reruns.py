import os
import shutil

import pytest

from tests.workflow.folder import TARGET, jobs_in

pytestmark = pytest.mark.workflow

TRAJECTORIES = ("north/000", "north/001", "south/000", "target/000", "target/001")
SITES = ("north", "south", "target")
TUNING = {"finetune/target", "publish/target"}
TRAINING = {"pretrain"} | TUNING
CHECKS = {f"check_site/{site}" for site in SITES}


def each(*rules, of=TRAJECTORIES):
    return {f"{rule}/{name}" for rule in rules for name in of}


def first_file(study, trajectory, kind):
    site, name = trajectory.split("/")
    return min(path for path in (study.path / "data" / site / "trajectories" / name / kind).rglob("[!.]*.*"))


def sensing(*trajectories):
    return each("segment_frames", "detect_motion", of=trajectories)


def test_nothing_reruns_in_a_moved_folder_with_stray_files(study):
    for folder in [path for path in (study.path / "data").rglob("*") if path.is_dir()]:
        (folder / ".DS_Store").write_bytes(b"\0")
    assert "Nothing to be done" in study.run()


def test_nothing_reruns_in_a_moved_simulated_study(simulated, tmp_path):
    assert simulated.copy(tmp_path / "moved").planned() == set()


def test_a_target_render_overwritten_in_place(study):
    render = first_file(study, "target/001", "images")
    render.write_bytes(first_file(study, "target/000", "images").read_bytes())
    assert study.planned() == sensing("target/001") | {"check_site/target"} | TUNING


def test_a_source_render_replaced_by_an_older_file(study):
    render = first_file(study, "north/001", "images")
    shutil.copyfile(first_file(study, "north/000", "images"), render)
    os.utime(render, (1e9, 1e9))
    assert study.planned() == sensing("north/001") | {"check_site/north"} | TRAINING


def test_a_render_that_the_segmenter_trained_on(study):
    first_file(study, "north/000", "images").touch()
    assert study.planned() == {"train_segmenter", "check_site/north"} | sensing(*TRAJECTORIES) | TRAINING


def test_a_ray_export(study):
    with first_file(study, "south/000", "rays").open("a") as export:
        export.write("\n")
    assert (
        study.planned()
        == each("parse_rays", "label_links", of=["south/000"]) | {"check_site/south"} | TRAINING
    )


def test_a_trajectory_removed(study):
    shutil.rmtree(study.path / "data/north/trajectories/001")
    assert study.planned() >= {"check_site/north"} | TRAINING


def test_a_scan(study):
    (study.path / "data/target/scan.ply").touch()
    assert study.planned() == {"build_voxels/target", "check_site/target"} | TUNING


@pytest.mark.parametrize("radio", [{"user": {"shape": [2, 2]}}, {"subcarriers": 256}])
def test_radio_settings_neither_trace_nor_parse(simulated, tmp_path, radio):
    study = simulated.copy(tmp_path / "study")
    study.configure(radio=radio)
    assert study.planned() == each("label_links") | TRAINING


def test_the_fine_tuning_rate(study):
    study.configure(finetune={"learning_rate": 0.002})
    assert study.planned() == TUNING


def test_a_new_target(study):
    shutil.copytree(study.path / "data/south", study.path / "data/east")
    study.configure(sites={"east": {"path": "data/east", "role": "target"}})
    own = each("build_voxels", "check_site", "finetune", "publish", of=["east"])
    own |= each("parse_rays", "label_links", of=["east/000"]) | sensing("east/000")
    assert study.planned(target=f"{TARGET} results/finetune/east.pt") == own


def test_a_source_as_the_target_is_not_among_its_own_sources(study):
    output = study.run("--dry-run", "--printshellcmds", target="results/finetune/north.pt")
    assert "finetune/north" in jobs_in(output)
    for rule in ("pretrain", "train_segmenter"):
        (command,) = [line.partition("<<<")[2] for line in output.splitlines() if f"{rule}.py" in line]
        assert "south" in command
        assert "north" not in command


def test_two_values_swapped(study):
    study.configure(voxels={"grid": [8, 12, 4]})
    assert study.planned() == each("build_voxels", of=SITES) | TRAINING
    study.configure(voxels={"grid": [12, 8, 4]}, model={"window": 1, "horizon": 3})
    assert study.planned() == each("detect_motion") | TRAINING


@pytest.mark.parametrize(
    ("module", "addition", "jobs"),
    [
        ("sensing/voxels.py", "EDITED = True", each("build_voxels", of=SITES) | TRAINING),
        ("sensing/tracking.py", "EDITED = True", each("detect_motion") | TRAINING),
        ("training/transfer.py", "EDITED = True", TUNING),
        ("evaluation/baselines.py", "EDITED = True", set()),
        ("sites/checks.py", "EDITED = True", CHECKS | {"publish/target"}),
        ("radio/search.py", "# a comment", set()),
    ],
)
def test_a_library_module(study, tmp_path, module, addition, jobs):
    study = study.with_own_code(tmp_path / "checkout")
    with (study.checkout / "src/pipeline_lib" / module).open("a") as source:
        source.write(f"\n{addition}\n")
    assert study.planned() == jobs
