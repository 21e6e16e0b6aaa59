# Pretraining on the sources, and transfer to a target.


rule pretrain:
    """Train on the source sites, and keep the epoch that does best on held-out trajectories."""
    input:
        lambda wildcards: listed_files(*prepared_sources(wildcards)),
    output:
        output=paths.PRETRAINED,
    log:
        "logs/pretrain/{model}/{split}/{sources}.log",
    benchmark:
        "logs/pretrain/{model}/{split}/{sources}.tsv"
    conda:
        ENVIRONMENT
    threads: 8
    resources:
        mem_mb=per_attempt(4000),
        runtime=per_attempt(240),
    params:
        **job(
            "pretrain",
            resumable=True,
            sources=prepared_sources,
            model=lambda wildcards: study.model_settings(wildcards.model),
            split=chosen_split,
            training=lambda wildcards: study.training(wildcards.model, "pretrain"),
            seed=settings.seed,
            prepared_with=lambda wildcards: study.preparation_settings(wildcards.sources, wildcards.model),
        ),
    shell:
        "{params.command} 2> {log:q}"


rule finetune:
    """Tune on a fraction of the target's labels (Algorithm 4), and score on its held-out frames."""
    input:
        lambda wildcards: listed_files(prepared_target(wildcards)),
        unpack(segmenter),
        pretrained=lambda wildcards: paths.PRETRAINED.format(
            sources=study.sources_key(wildcards.site), **wildcards
        ),
    output:
        checkpoint=f"{paths.RUN}/checkpoint.pt",
        summary=f"{paths.RUN}/figures.json",
        predictions=f"{paths.RUN}/predictions.parquet",
    log:
        "logs/finetune/{model}/{split}/{site}/{fraction}/{seed}.log",
    benchmark:
        "logs/finetune/{model}/{split}/{site}/{fraction}/{seed}.tsv"
    conda:
        ENVIRONMENT
    threads: 8
    resources:
        mem_mb=per_attempt(4000),
        runtime=per_attempt(120),
    params:
        **job(
            "finetune",
            resumable=True,
            target=prepared_target,
            finetuning=finetuning,
            seed=lambda wildcards: int(wildcards.seed),
        ),
    shell:
        "{params.command} 2> {log:q}"


rule train_from_scratch:
    """For comparison: the same network on the same target labels, with no pretraining and nothing frozen."""
    input:
        lambda wildcards: listed_files(prepared_target(wildcards)),
        unpack(segmenter),
    output:
        checkpoint=f"{paths.RUN}/checkpoint.pt",
        summary=f"{paths.RUN}/figures.json",
        predictions=f"{paths.RUN}/predictions.parquet",
    log:
        "logs/train_from_scratch/{model}/{split}/{site}/{fraction}/{seed}.log",
    benchmark:
        "logs/train_from_scratch/{model}/{split}/{site}/{fraction}/{seed}.tsv"
    wildcard_constraints:
        model="scratch",
        fraction=r"0\.[0-9]+",
    conda:
        ENVIRONMENT
    threads: 8
    resources:
        mem_mb=per_attempt(4000),
        runtime=per_attempt(120),
    params:
        **job(
            "train_from_scratch",
            resumable=True,
            target=prepared_target,
            model=study.model_settings("scratch"),
            split=chosen_split,
            prepared_with=lambda wildcards: study.preparation_settings(
                study.sources_key(wildcards.site), "scratch"
            ),
            finetuning=finetuning,
            seed=lambda wildcards: int(wildcards.seed),
        ),
    shell:
        "{params.command} 2> {log:q}"


rule publish:
    """Copy the default run's checkpoint, and print its figures."""
    input:
        lambda wildcards: checks_of(wildcards.site),
        checkpoint=default_run("checkpoint.pt"),
        summary=default_run("figures.json"),
    output:
        output=paths.PUBLISHED,
    log:
        "logs/publish/{site}.log",
    benchmark:
        "logs/publish/{site}.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=per_attempt(200),
        runtime=per_attempt(5),
    params:
        **job("publish"),
    shell:
        "{params.command} 2> {log:q}"
