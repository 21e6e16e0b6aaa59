# Runs and baselines side by side. The wildcard `scope` is empty, or `extended/` for the config's further runs.


rule trace_static:
    """For scoring a generated target: its rays without the moving objects."""
    input:
        scenes="results/scenes/{site}",
    output:
        rays=paths.STATIC_RAYS,
        blockage=paths.STATIC_BLOCKAGE,
    log:
        "logs/trace_static/{site}/{trajectory}.log",
    benchmark:
        "logs/trace_static/{site}/{trajectory}.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=per_attempt(2000),
        runtime=per_attempt(30),
    params:
        **job(
            "trace_static",
            trajectory=lambda wildcards: wildcards.trajectory,
            tracing=lambda wildcards: settings.tracing_of(wildcards.site),
            model=study.timing,
        ),
    shell:
        "{params.command} 2> {log:q}"


rule score_site:
    """Score a target's runs and the baselines on the same links."""
    input:
        lambda wildcards: listed_files(scoring_of(wildcards)),
    output:
        output=paths.SCORES,
    log:
        "logs/score_site/{scope}{site}.log",
    benchmark:
        "logs/score_site/{scope}{site}.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=per_attempt(2000),
        runtime=per_attempt(30),
    params:
        **job(
            "score_site",
            scoring=scoring_of,
            radio=settings.radio,
            model=study.timing,
            split=settings.split,
            tuning_share=settings.finetune.tuning_share,
        ),
    shell:
        "{params.command} 2> {log:q}"


rule write_metrics:
    """Accuracies and rates, with intervals."""
    input:
        checks_of(*study.targets),
        scores=each_target(paths.SCORES),
    output:
        output=report("results/{scope}evaluation/metrics.csv", category="Results"),
    log:
        "logs/write_metrics/{scope}metrics.log",
    benchmark:
        "logs/write_metrics/{scope}metrics.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=per_attempt(1000),
        runtime=per_attempt(10),
    params:
        **job("write_metrics"),
    shell:
        "{params.command} 2> {log:q}"


rule draw_site:
    """A target from above, with the default run's hits and misses, and one frame through every stage."""
    input:
        produced(raw("images")),
        lambda wildcards: listed_files(prepared_target(wildcards)),
        predictions=default_run("predictions.parquet"),
        maps=class_maps,
        rays=each_with_rays(paths.RAYS),
    output:
        hits=report(paths.HITS_FIGURE, category="Sites", subcategory="{site}"),
        frame=report(paths.FRAME_FIGURE, category="Sites", subcategory="{site}"),
    log:
        "logs/draw_site/{site}.log",
    benchmark:
        "logs/draw_site/{site}.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=per_attempt(1000),
        runtime=per_attempt(10),
    params:
        **job("draw_site", raw("images"), target=prepared_target, motion=settings.motion),
    shell:
        "{params.command} 2> {log:q}"


rule write_report:
    """One page with the headline tables and all figures."""
    input:
        lambda wildcards: listed_files(*all_runs(wildcards)),
        metrics=rules.write_metrics.output.output,
        scores=each_target(paths.SCORES),
        hits=each_target(paths.HITS_FIGURE),
        frames=each_target(paths.FRAME_FIGURE),
        semantics=rules.study_semantics.output[:2] if settings.semantics.in_report else [],
    output:
        output="results/{scope}report.html",
        labels=report("results/{scope}evaluation/labels.png", category="Results"),
        epochs=report("results/{scope}evaluation/epochs.png", category="Results"),
        classes=report("results/{scope}evaluation/classes.png", category="Results"),
    log:
        "logs/write_report/{scope}report.log",
    benchmark:
        "logs/write_report/{scope}report.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=per_attempt(1000),
        runtime=per_attempt(10),
    params:
        **job("write_report", runs=all_runs, template=report_template()),
    shell:
        "{params.command} 2> {log:q}"
