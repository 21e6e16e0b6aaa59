"""Transfer to a target site (Algorithm 4), scored on its held-out frames."""

import json
from pathlib import Path

from pipeline_lib.atomic import atomic_path
from pipeline_lib.evaluation.baselines import direct_pointing
from pipeline_lib.evaluation.segmentation import segmentation_figures
from pipeline_lib.models.settings import Model
from pipeline_lib.radio.settings import Radio
from pipeline_lib.resume import ResumeFile
from pipeline_lib.training.checkpoint import describe_sites, load_checkpoint, save_checkpoint
from pipeline_lib.training.compatibility import check_frame_rates
from pipeline_lib.training.examples import Examples
from pipeline_lib.training.loop import evaluate, fit
from pipeline_lib.training.pretrain import head_stations
from pipeline_lib.training.scorer import Scorer
from pipeline_lib.training.settings import Finetuning, PreparedSite, Split
from pipeline_lib.training.splits import split_target

SUMMARY_VERSION = 1


def finetune(
    pretrained: Path,
    target: PreparedSite,
    finetuning: Finetuning,
    seed: int,
    output: Path,
    summary: Path,
    resume: ResumeFile,
) -> None:
    """Write the target's checkpoint, and its figures again as JSON. Test frames choose nothing."""
    network, description = load_checkpoint(pretrained)
    settings = description["settings"]
    examples = Examples([target], Model(**settings["model"]))
    sites = describe_sites(examples)
    rates_hz = {name: site["frame_rate_hz"] for name, site in (description["sources"] | sites).items()}
    check_frame_rates(rates_hz, examples.model)
    windows, validation_windows, test_windows = split_target(
        examples, finetuning, Split(**settings["split"]), seed
    )

    network.grow_head(head_stations(examples))
    network.freeze_for_transfer()
    scorer = Scorer(network, examples, finetuning)
    test = {"pretrained": evaluate(scorer, test_windows)}
    if len(windows):
        description["finetuning"] = fit(scorer, windows, validation_windows, finetuning, seed, resume)
        description["validation"] = {k: v for k, v in description["finetuning"].items() if k != "history"}
        test["finetuned"] = evaluate(scorer, test_windows)
    if examples.sites[0].facts["method"] != "sweep":  # a measured codebook's directions are not known
        test["direct_pointing"] = direct_pointing(examples, test_windows, Radio(**description["radio"]))

    site = examples.sites[0]
    unit = "trajectories" if examples.frames.passage.max() else "frames"
    figures = {
        "site": target.name,
        "simulated_by": site.facts["simulated_by"],
        "held_out": "tiles" if site.facts["grid"] else unit,
        "frames": {
            "all": len(examples.windows),
            "labelled": len(windows) + len(validation_windows),
            "test": len(test_windows),
        },
        "outages": site.outages,
        "segmentation": segmentation_figures(target),
        "test": test,
    }
    settings["finetune"] = finetuning.model_dump(mode="json") | {"seed": seed}
    save_checkpoint(output, network, description | {"target": sites, "figures": figures})
    with atomic_path(summary) as partial:
        partial.write_text(json.dumps({"format_version": SUMMARY_VERSION} | figures, indent=2))
    resume.clear()
