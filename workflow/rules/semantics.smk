# Paper 2: link quality and the target scatterer, in a room with boxes and at a site.


rule trace_rooms:
    """Draw the blocked rooms with one number of boxes, and trace them with Sionna RT."""
    output:
        folder=directory("results/semantics/rooms/{boxes}"),
    log:
        "logs/trace_rooms/{boxes}.log",
    benchmark:
        "logs/trace_rooms/{boxes}.tsv"
    wildcard_constraints:
        boxes="[0-9]+",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=per_attempt(2000),
        runtime=per_attempt(30),
    params:
        **job(
            "trace_rooms",
            rooms=settings.semantics.rooms,
            count=lambda wildcards: int(wildcards.boxes),
        ),
    shell:
        "{params.command} 2> {log:q}"


rule study_semantics:
    """Train and score the paper's models, its baseline and the better semantics."""
    input:
        traced=room_folders,
    output:
        metrics=report("results/semantics/metrics.csv", category="Semantics"),
        roc=report("results/semantics/roc.png", category="Semantics"),
        decisions="results/semantics/decisions.csv",
    log:
        "logs/study_semantics/rooms.log",
    benchmark:
        "logs/study_semantics/rooms.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=per_attempt(4000),
        runtime=per_attempt(120),
    params:
        **job(
            "study_semantics",
            watch=own_room_files,
            own=settings.semantics.path,
            rooms=settings.semantics.rooms,
            learning=settings.semantics.learning,
            radio=settings.radio,
            seed=settings.seed,
        ),
    shell:
        "{params.command} 2> {log:q}"


rule decide_at_site:
    """The same decision for each link of a site, from the boxes of its scan and cameras."""
    input:
        produced(rays_of_boxed_sites),
        lambda wildcards: listed_files(*(files for _, files in boxed_sites(wildcards))),
    output:
        metrics="results/semantics/sites/{site}/metrics.csv",
        decisions="results/semantics/sites/{site}/decisions.csv",
    log:
        "logs/decide_at_site/{site}.log",
    benchmark:
        "logs/decide_at_site/{site}.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=per_attempt(4000),
        runtime=per_attempt(120),
    params:
        **job(
            "decide_at_site",
            rays_of_boxed_sites,
            sites=lambda wildcards: [files for _, files in boxed_sites(wildcards)],
            objects=settings.objects,
            frame_step=settings.semantics.site_frame_step,
            learning=settings.semantics.learning,
            radio=settings.radio,
            seed=settings.seed,
        ),
    shell:
        "{params.command} 2> {log:q}"
