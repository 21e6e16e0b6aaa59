"""A run's figures as the lines that the main job ends with."""

from typing import Any

ROW_NAMES = {
    "pretrained": "before fine-tuning",
    "finetuned": "after fine-tuning",
    "direct_pointing": "direct pointing",
}


def summary_text(figures: dict[str, Any]) -> str:
    frames, test = figures["frames"], figures["test"]
    origin = f", simulated by {figures['simulated_by']}" if figures["simulated_by"] else ""
    lines = [
        f"Site {figures['site']}{origin}",
        f"Labels used: {frames['labelled']} of {frames['all']} labelled windows",
        f"Links left out for having no path: {figures['outages']}",
    ]
    if maps := figures["segmentation"]:
        lines.append(
            f"Segmentation: precision {maps['precision']:.1%} (Eq. 8), mIoU {maps['miou']:.1%} (Eq. 9)"
        )
    title = f"{next(iter(test.values()))['links']} links of held-out {figures['held_out']}"
    lines.append(f"{title:<40}{'top-1':>8}{'top-5':>8}{'top-10':>8}")
    lines += [
        f"  {ROW_NAMES[name]:<38}{row['top1']:>8.1%}{row['top5']:>8.1%}{row['top10']:>8.1%}"
        for name, row in test.items()
    ]
    return "\n".join(lines)
