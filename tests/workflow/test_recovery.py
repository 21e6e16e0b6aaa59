import contextlib
import os
import resource
import signal
import subprocess
import time

import psutil
import pytest
import torch

from tests.workflow.folder import TARGET, jobs_in

pytestmark = pytest.mark.workflow


def kill_once(study, has_come):
    """Start the main job, and end it and all its processes as a power cut would."""
    process = psutil.Popen(
        study.command(), cwd=study.path, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while not has_come():
        assert process.poll() is None
        time.sleep(0.005)
    for each in (process, *process.children(recursive=True)):
        with contextlib.suppress(ProcessLookupError):
            os.kill(each.pid, signal.SIGKILL)
    process.wait()


def test_killed_pretraining_resumes_and_ends_with_the_same_weights(study, tmp_path):
    study.configure(pretrain={"epochs": 25})
    unbroken = study.copy(tmp_path / "unbroken")
    kill_once(study, lambda: any(study.path.glob("results/pretrain/*/*/.resume.*")))
    assert "--unlock" in study.run(succeeds=False)
    study.run("--unlock")
    output = study.run()
    assert "resuming" in output
    assert jobs_in(output) == {"pretrain", "finetune/target", "publish/target"}
    unbroken.run()
    weights = [torch.load(folder.path / TARGET)["weights"] for folder in (study, unbroken)]
    torch.testing.assert_close(*weights, atol=0, rtol=0)


def test_a_full_disk_leaves_no_result_and_the_same_command_carries_on(study, supplied):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    study.configure(finetune={"learning_rate": 0.002})
    failed = subprocess.run(
        study.command(), cwd=study.path, preexec_fn=fill_disk, capture_output=True, text=True
    )
    assert failed.returncode != 0
    assert "File too large" in failed.stderr.splitlines()[-1]
    assert not [path for path in study.path.glob("results/runs/**/*") if path.is_file()]
    assert jobs_in(study.run()) == {"finetune/target", "publish/target"}
    assert torch.load(study.path / TARGET)["settings"]["finetune"]["learning_rate"] == 0.002


def test_what_follows_a_failed_job_never_passes_for_up_to_date(study):
    render = sorted(study.path.glob("data/target/trajectories/001/images/*/*.png"))[3]
    render.write_bytes(render.read_bytes()[:-200])
    assert render.name in study.run(succeeds=False).splitlines()[-1]
    assert study.planned() >= {"segment_frames/target/001", "finetune/target", "publish/target"}
    assert (study.path / TARGET).exists()


def test_a_killed_simulation_loses_only_the_trajectory_in_hand(simulated, tmp_path):
    study = simulated.copy(tmp_path / "study")
    study.configure(rendering={"noise_levels": 3})
    logs = study.path / "logs/render_frames"
    for timing in logs.rglob("*.tsv"):
        timing.unlink()
    kill_once(study, lambda: len(list(logs.rglob("*.tsv"))) >= 3)
    study.run("--unlock")
    renders = [job for job in study.planned() if job.startswith("render_frames")]
    assert 1 <= len(renders) <= 4  # of five, two at a time
