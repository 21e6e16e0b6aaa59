# From cameras and the scan to what the network sees.


rule train_segmenter:
    """Train DeepLabV3+ on the sources' masks (Eq. 6), or take the user's weights."""
    input:
        produced(segmenter_examples),
    output:
        segmenter=paths.SEGMENTER,
    log:
        "logs/train_segmenter/{sources}.log",
    benchmark:
        "logs/train_segmenter/{sources}.tsv"
    priority: 2  # one long job, which others should run beside
    conda:
        ENVIRONMENT
    threads: settings.segmentation.training_threads
    resources:
        mem_mb=per_attempt(2500),
        runtime=per_attempt(60),
    params:
        **job(
            "train_segmenter",
            segmenter_examples,
            watch=[settings.segmentation.weights],
            resumable=True,
            segmentation=settings.segmentation,
            seed=settings.seed,
        ),
    shell:
        "{params.command} 2> {log:q}"


rule segment_frames:
    """Stitch the cameras and write class maps, scored by Eq. 8 and 9 where there are masks."""
    input:
        produced(raw("images", "masks")),
        segmenter=rules.train_segmenter.output.segmenter,
    output:
        maps=paths.CLASS_MAPS,
        scores=paths.SEGMENTATION_SCORES,
    log:
        "logs/segment_frames/{sources}/{site}/{trajectory}.log",
    benchmark:
        "logs/segment_frames/{sources}/{site}/{trajectory}.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=per_attempt(1500),
        runtime=per_attempt(30),
    params:
        **job("segment_frames", raw("images", "masks")),
    shell:
        "{params.command} 2> {log:q}"


rule detect_motion:
    """Keep the objects that move (Algorithms 1 to 3)."""
    input:
        maps=rules.segment_frames.output.maps,
    output:
        masks=paths.DYNAMIC_MASKS,
    log:
        "logs/detect_motion/{sources}/{site}/{trajectory}.log",
    benchmark:
        "logs/detect_motion/{sources}/{site}/{trajectory}.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=per_attempt(500),
        runtime=per_attempt(10),
    params:
        **job("detect_motion", motion=settings.motion, model_window=settings.model.window),
    shell:
        "{params.command} 2> {log:q}"


rule build_voxels:
    """Turn the scan into pseudo-image voxels (Eq. 18)."""
    input:
        produced(raw("scan")),
    output:
        output=paths.VOXELS,
    log:
        "logs/build_voxels/{site}.log",
    benchmark:
        "logs/build_voxels/{site}.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=per_attempt(2000),
        runtime=per_attempt(10),
    params:
        **job("build_voxels", raw("scan"), voxels=settings.voxels),
    shell:
        "{params.command} 2> {log:q}"


rule locate_objects:
    """Put boxes around the cameras' vehicles and arms, and follow them."""
    input:
        produced(raw("images")),
        maps=rules.segment_frames.output.maps,
        track=paths.TRACK,
    output:
        output=paths.OBJECTS,
    log:
        "logs/locate_objects/{sources}/{site}/{trajectory}.log",
    benchmark:
        "logs/locate_objects/{sources}/{site}/{trajectory}.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=per_attempt(1000),
        runtime=per_attempt(10),
    params:
        **job(
            "locate_objects",
            raw("images"),
            flaws=lambda wildcards: settings.flaws_of(wildcards.site),
            objects=settings.objects,
        ),
    shell:
        "{params.command} 2> {log:q}"


rule fit_surfaces:
    """Recover the hall and the boxes in it from the scan."""
    input:
        produced(raw("scan")),
    output:
        output=paths.SURFACES,
    log:
        "logs/fit_surfaces/{site}.log",
    benchmark:
        "logs/fit_surfaces/{site}.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=per_attempt(3000),
        runtime=per_attempt(20),
    params:
        **job("fit_surfaces", raw("scan")),
    shell:
        "{params.command} 2> {log:q}"
