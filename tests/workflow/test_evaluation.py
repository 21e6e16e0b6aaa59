import csv
import json
import re

import pytest
import yaml

from tests.workflow.conftest import made_once
from tests.workflow.folder import TARGET

pytestmark = pytest.mark.workflow

DESIGN_COLUMNS = "model,environment,split,label_fraction,seed,subset,links,top1,top5,top10,rate_ratio,"
BASELINES = {"most_frequent", "nearest_position", "line_of_sight", "last_beam", "static_oracle"}
MARKUP = "<script>$x^$</script>"


@pytest.fixture(scope="session")
def evaluated(tmp_path_factory, worker_id, simulated):
    def make(folder):
        return simulated.copy(folder.path).run(target="results/report.html results/extended/report.html")

    return made_once(tmp_path_factory, worker_id, "evaluated study", make)


def metrics(folder, scope="", **wanted):
    rows = csv.DictReader(
        (folder.path / "results" / scope / "evaluation/metrics.csv").read_text().splitlines()
    )
    return [row for row in rows if wanted.items() <= row.items()]


def test_models_and_baselines_are_scored_on_the_same_links(evaluated):
    assert (evaluated.path / "results/evaluation/metrics.csv").read_text().startswith(DESIGN_COLUMNS)
    rows = {row["model"]: row for row in metrics(evaluated, subset="all", tx="", label_fraction="0.3")}
    assert set(rows) == BASELINES | {"geometry", "paper", "scratch"}
    test = json.loads(
        (evaluated.path / "results/runs/paper/trajectory/target/0.3/0/figures.json").read_text()
    )
    for model, name in (("paper", "finetuned"), ("line_of_sight", "direct_pointing")):
        assert float(rows[model]["top1"]) == pytest.approx(test["test"][name]["top1"], abs=1e-6)
    assert {int(row["links"]) for row in metrics(evaluated, subset="all", tx="")} == {22}
    assert all(float(row["top1"]) <= float(row["rate_ratio"]) <= 1 for row in metrics(evaluated))
    assert float(rows["geometry"]["sweep_size"]) >= 1 and not rows["last_beam"]["coverage"]


def test_stations_and_subsets_share_out_the_links(evaluated):
    rows = metrics(evaluated, model="paper", label_fraction="0")
    assert sum(int(row["links"]) for row in rows if row["subset"] in ("los", "blocked") and row["tx"]) == 22


def test_further_runs_are_a_target_of_their_own_and_a_random_split_is_marked(evaluated):
    assert {row["leaks"] for row in metrics(evaluated)} == {"false"}
    rows = metrics(evaluated, "extended")
    assert {(row["split"], row["leaks"]) for row in rows} == {("trajectory", "false"), ("random", "true")}
    assert {"position_only", "one_source"} <= {row["model"] for row in rows}
    assert evaluated.planned(target=TARGET) == set()


def test_snakemakes_own_report_has_the_figures(evaluated, tmp_path):
    evaluated.run("--report", tmp_path / "report.html", target="results/report.html")
    page = (tmp_path / "report.html").read_text()
    assert all(
        name in page
        for name in ("metrics.csv", "labels.png", "epochs.png", "classes.png", "hits.png", "frame.png")
    )


def test_a_users_site_has_no_oracle_and_its_names_stay_text(study):
    path = study.path / "data/target/site.yaml"
    description = yaml.safe_load(path.read_text())
    description["base_stations"][0]["name"] = MARKUP
    path.write_text(yaml.safe_dump(description))
    study.configure(evaluation={"runs": [{"models": ["paper"], "label_fractions": [0.3]}]})
    study.run(target="results/report.html")
    page = (study.path / "results/report.html").read_text()
    assert "&lt;script&gt;$x^$" in page and "<script" not in page
    assert [link[:15] for link in re.findall(r'(?:src|href)="(.*?)"', page)] == ["data:image/png;"] * 5
    assert {row["model"] for row in metrics(study)} == BASELINES - {"static_oracle"} | {"paper"}
