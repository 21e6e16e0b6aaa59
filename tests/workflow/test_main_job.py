import subprocess
import sys

import pytest
import torch
import yaml

from pipeline_lib.cli import main
from tests.workflow.folder import CHECKOUT, TARGET, TINY_CONFIG, Folder, importing_first

pytestmark = pytest.mark.workflow


def test_the_main_job_ends_with_a_checkpoint_and_its_figures(simulated):
    checkpoint = torch.load(simulated.path / TARGET, weights_only=True)
    assert list(checkpoint["sources"]) == ["north", "south"]
    assert checkpoint["radio"]["base_station"]["shape"] == [4, 2]
    ending = (simulated.path / "output.txt").read_text().splitlines()[-15:]
    for name, run in (("before", "pretrained"), ("after", "finetuned")):
        (line,) = [line for line in ending if f"{name} fine-tuning" in line]
        figures = checkpoint["figures"]["test"][run]
        assert line.split()[2:] == [f"{figures[top]:.1%}" for top in ("top1", "top5", "top10")]


def test_labels_and_splits_are_the_same_on_one_core_and_on_two(simulated, supplied):
    labels = sorted(path.relative_to(simulated.path) for path in simulated.path.glob("results/labels/*/*"))
    assert len(labels) == 5
    assert all((simulated.path / path).read_bytes() == (supplied.path / path).read_bytes() for path in labels)
    first, second = (torch.load(folder.path / TARGET)["figures"] for folder in (simulated, supplied))
    assert first["frames"] == second["frames"]
    assert first["test"]["direct_pointing"] == second["test"]["direct_pointing"]


def test_the_channel_file_is_an_optional_target(study):
    study.run(target="results/channels/south.h5")
    assert (study.path / "results/channels/south.h5").stat().st_size > 0


def test_a_users_config_never_inherits_the_demos_sites(tmp_path):
    assert main(["init", str(tmp_path)]) == 0
    folder = Folder(tmp_path, checkout=tmp_path)
    assert "lay_out_factory/source_1" in folder.planned()
    sites = {job.split("/")[1] for job in folder.planned("--configfile", TINY_CONFIG) if "lay_out" in job}
    assert sites == {"north", "south", "target"}


def test_init_overwrites_nothing(tmp_path, capsys):
    (tmp_path / "Snakefile").write_text("mine")
    assert main(["init", str(tmp_path)]) == 1
    assert "is there already" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_planning_imports_nothing_heavy(study):
    # Not through Snakemake, whose cluster plugins import pandas.
    rules = (CHECKOUT / "workflow/rules/common.smk").read_text().splitlines()
    program = [line for line in rules if line.startswith("from pipeline_lib")]
    program += ["Study(load_config(DEFAULT_CONFIG)).survey()", "import sys", "print(*sys.modules)"]
    imported = set(subprocess.check_output([sys.executable, "-c", ";".join(program)], cwd=study.path).split())
    assert b"pydantic" in imported
    assert not imported & {b"torch", b"numpy", b"pyarrow", b"scipy", b"cv2", b"open3d", b"sionna", b"bpy"}


def assert_one_clear_message(output, *words):
    assert "Traceback" not in output
    last = output.strip().splitlines()[-1]
    assert all(word in last for word in words), output
    assert output.count(last) == 1


def test_a_truncated_export(study):
    export = min(study.path.glob("data/south/**/*.p2m"))
    export.write_bytes(export.read_bytes()[:-40])
    assert_one_clear_message(study.run(succeeds=False), export.name, "cut off")


def test_a_missing_frame(study):
    render = sorted(study.path.glob("data/target/trajectories/000/images/*/*"))[5]
    render.unlink()
    assert_one_clear_message(study.run(succeeds=False), "missing frame 5", render.parent.name)


def test_a_misspelt_key(tmp_path):
    folder = Folder(tmp_path)
    folder.configure(finetune={"learning_rat": 0.1})
    assert_one_clear_message(folder.run(succeeds=False), "config.yaml:", "learning_rat`", "`learning_rate`")


def test_a_mistyped_file_name(tmp_path):
    folder = Folder(tmp_path)
    folder.configure(segmentation={"weights": "mien.pt"})
    assert_one_clear_message(folder.run(succeeds=False), "mien.pt", "no such file")


def test_a_target_that_the_config_lacks(tmp_path):
    folder = Folder(tmp_path)
    folder.configure()
    output = folder.run(target="results/finetune/west.pt", succeeds=False)
    assert_one_clear_message(output, "no site named west", "north, south, target")


@pytest.mark.parametrize("as_module", [False, True])
def test_a_missing_library_is_named_before_any_job(tmp_path, as_module):
    stub = f"module beamsight:\n    snakefile: '{CHECKOUT}/workflow/Snakefile'\nuse rule * from beamsight\n"
    (tmp_path / "Snakefile").write_text(stub)
    (tmp_path / "open3d.py").write_text("raise OSError('libusb-1.0.so.0: cannot open shared object file')")
    folder = Folder(tmp_path, tmp_path if as_module else CHECKOUT, importing_first(tmp_path))
    folder.configure()
    output = folder.run(succeeds=False)
    assert "libusb" in output
    assert "apt-get install" in output
    assert not (tmp_path / "results").exists()


def test_real_exports_pretrain_on_one_city_and_tune_on_another(real_data, tmp_path):
    example = CHECKOUT / "config/examples/insite_grids.yaml"
    figures = run_example(example, real_data, tmp_path)
    assert figures["held_out"] == "tiles"
    assert figures["test"]["direct_pointing"]["top1"] > 0.8


def test_measured_sweeps_pretrain_on_two_sites_and_tune_on_a_third(real_data, tmp_path):
    test = run_example(CHECKOUT / "config/examples/deepsense.yaml", real_data, tmp_path)["test"]
    assert (
        test["pretrained"]["top1"] < 0.1 < 0.25 < test["finetuned"]["top1"]
    )  # its orientation is not declared


def run_example(example, real_data, path):
    short = {"pretrain": {"epochs": 1}, "finetune": {"epochs": 2}, "model": {"lstm_width": 32}}
    short["geometry"] = {"pretrain_epochs": 1, "finetune_epochs": 1}
    short["evaluation"] = {"runs": [{"models": ["geometry", "paper"], "label_fractions": [0.3]}]}
    (path / "short.yaml").write_text(yaml.safe_dump(short))
    folder = Folder(path, environment={"BEAMSIGHT_DATA": str(real_data)})
    folder.run("--configfile", example, "short.yaml", target=f"{TARGET} results/report.html")
    assert "nearest_position" in (path / "results/report.html").read_text()
    return torch.load(path / TARGET)["figures"]
