# From ray exports or beam sweeps to labels.


rule parse_rays:
    """Read InSite exports into the ray table."""
    input:
        produced(raw("rays")),
    output:
        rays=paths.RAYS,
        links=paths.LINKS,
    log:
        "logs/parse_rays/{site}/{trajectory}.log",
    benchmark:
        "logs/parse_rays/{site}/{trajectory}.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=per_attempt(2000),
        runtime=per_attempt(10),
    params:
        **job("parse_rays", raw("rays")),
    shell:
        "{params.command} 2> {log:q}"


rule label_links:
    """Find each link's best beam pairs, from rays (Eq. 2 to 5) or measured sweeps."""
    input:
        produced(raw("positions", "sweeps")),
        unpack(ray_table),
    output:
        track=paths.TRACK,
        labels=paths.LABELS,
    log:
        "logs/label_links/{site}/{trajectory}.log",
    benchmark:
        "logs/label_links/{site}/{trajectory}.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=per_attempt(1500),
        runtime=per_attempt(10),
    params:
        **job("label_links", raw("positions", "sweeps"), watch=codebook_files(), radio=settings.radio),
    shell:
        "{params.command} 2> {log:q}"


rule write_channels:
    """Optional: the channel matrices of Eq. 2."""
    input:
        produced(raw("positions")),
        rays=each_with_rays(paths.RAYS),
    output:
        output="results/channels/{site}.h5",
    log:
        "logs/write_channels/{site}.log",
    benchmark:
        "logs/write_channels/{site}.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=per_attempt(2000),
        runtime=per_attempt(30),
    params:
        **job(
            "write_channels",
            raw("positions"),
            radio=settings.radio,
            subcarriers=settings.channel_subcarriers,
        ),
    shell:
        "{params.command} 2> {log:q}"


rule check_site:
    """Compare the files of a user's site with each other, as `beamsight check` does."""
    input:
        rays=each_with_rays(paths.RAYS),
    output:
        output=paths.CHECKED,
    log:
        "logs/check_site/{site}.log",
    benchmark:
        "logs/check_site/{site}.tsv"
    priority: 3  # a fault should stop the run early
    conda:
        ENVIRONMENT
    resources:
        mem_mb=per_attempt(2000),
        runtime=per_attempt(10),
    params:
        **job(
            "check_site",
            raw(*KINDS),
            watch=codebook_files(),
            radio=settings.radio,
            classes=settings.segmentation.classes,
        ),
    shell:
        "{params.command} 2> {log:q}"
