import csv
import shutil

import pytest

pytestmark = pytest.mark.workflow

METRICS = "results/semantics/metrics.csv"


def read(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_traced_rooms_and_the_same_as_a_users_own_give_the_same_figures(simulated, tmp_path):
    study = simulated.copy(tmp_path / "study")
    study.run(target=METRICS)
    traced = [row for row in read(study.path / METRICS) if row["task"] != "time"]
    assert list(traced[0]) == ["task", "model", "metric", "value"]
    wanted = [("quality", "accuracy"), ("scatterer", "accuracy"), ("scatterer", "top1")]
    keys = {(row["model"], row["task"], row["metric"]) for row in traced}
    assert {(model, *key) for model in ("paper", "geometry", "majority") for key in wanted} <= keys

    own, rooms = study.path / "my rooms", sorted(study.path.glob("results/semantics/rooms/*"))
    for folder in rooms:
        shutil.copytree(folder, own, dirs_exist_ok=True)
    (own / "boxes.csv").write_text("".join((folder / "boxes.csv").read_text() for folder in rooms))
    study.configure(
        semantics={"path": "my rooms", "in_report": True},
        evaluation={"runs": [{"models": ["paper"], "label_fractions": [0.3]}]},
    )
    study.run(target="results/report.html")
    assert [row for row in read(study.path / METRICS) if row["task"] != "time"] == traced
    assert "paper_min_rbf" in (study.path / "results/report.html").read_text()


def test_every_link_of_a_site_gets_a_decision(geometric, tmp_path):
    study, decisions = geometric.copy(tmp_path / "study"), "results/semantics/sites/target/decisions.csv"
    study.run(target=decisions)
    rows = [row for row in read(study.path / decisions) if row["model"] == "geometry"]
    assert len(rows) == 2 * 14 * 2
    assert all((row["poor"] == "true") == bool(row["scatterer_x_m"]) for row in rows)
    assert all(float(row["rate_gained"]) == 0 for row in rows if row["poor"] == "false")
