# Generated sites, written as the raw folders that a user would bring.


rule lay_out_factory:
    """Draw a factory and the motion in each of its trajectories."""
    output:
        scenes=directory("results/scenes/{site}"),
        description="results/sites/{site}/site.yaml",
    log:
        "logs/lay_out_factory/{site}.log",
    benchmark:
        "logs/lay_out_factory/{site}.tsv"
    wildcard_constraints:
        site=sites_where(lambda entry: entry.factory),
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=per_attempt(500),
        runtime=per_attempt(10),
    params:
        **job("lay_out_factory", factory=lambda wildcards: settings.drawn_factory(wildcards.site)),
    shell:
        "{params.command} 2> {log:q}"


rule lay_out_blend:
    """Read the same from a .blend file."""
    output:
        scenes=directory("results/scenes/{site}"),
        description="results/sites/{site}/site.yaml",
    log:
        "logs/lay_out_blend/{site}.log",
    benchmark:
        "logs/lay_out_blend/{site}.tsv"
    wildcard_constraints:
        site=sites_where(lambda entry: entry.blend),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=per_attempt(4000),
        runtime=per_attempt(30),
    params:
        **job(
            "lay_out_blend",
            watch=lambda wildcards: [entry(wildcards).blend.file],
            blend=lambda wildcards: entry(wildcards).blend,
            classes=settings.segmentation.classes,
        ),
    shell:
        "{params.command} 2> {log:q}"


rule scan_site:
    """Scan the static objects from the ceiling."""
    input:
        scenes="results/scenes/{site}",
    output:
        scan="results/sites/{site}/scan.ply",
    log:
        "logs/scan_site/{site}.log",
    benchmark:
        "logs/scan_site/{site}.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=per_attempt(1000),
        runtime=per_attempt(10),
    params:
        **job("scan_site", scanning=settings.scanning),
    shell:
        "{params.command} 2> {log:q}"


rule render_frames:
    """Ray-cast each camera's frames and class masks."""
    input:
        scenes="results/scenes/{site}",
    output:
        images=directory("results/sites/{site}/trajectories/{trajectory}/images"),
        masks=directory("results/sites/{site}/trajectories/{trajectory}/masks"),
    log:
        "logs/render_frames/{site}/{trajectory}.log",
    benchmark:
        "logs/render_frames/{site}/{trajectory}.tsv"
    wildcard_constraints:
        site=sites_where(lambda entry: entry.factory or (entry.blend and entry.blend.renderer != "blender")),
    priority: 1  # the segmenter waits for these
    conda:
        ENVIRONMENT
    resources:
        mem_mb=per_attempt(1500),
        runtime=per_attempt(20),
    params:
        **job(
            "render_frames", trajectory=lambda wildcards: wildcards.trajectory, rendering=settings.rendering
        ),
    shell:
        "{params.command} 2> {log:q}"


rule render_blend:
    """Render the frames in Blender, with the file's own look."""
    input:
        scenes="results/scenes/{site}",
    output:
        images=directory("results/sites/{site}/trajectories/{trajectory}/images"),
        masks=directory("results/sites/{site}/trajectories/{trajectory}/masks"),
    log:
        "logs/render_blend/{site}/{trajectory}.log",
    benchmark:
        "logs/render_blend/{site}/{trajectory}.tsv"
    wildcard_constraints:
        site=sites_where(lambda entry: entry.blend and entry.blend.renderer == "blender"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=per_attempt(4000),
        runtime=per_attempt(240),
    params:
        **job(
            "render_blend",
            watch=lambda wildcards: [entry(wildcards).blend.file],
            trajectory=lambda wildcards: wildcards.trajectory,
            blend=lambda wildcards: entry(wildcards).blend,
        ),
    shell:
        "{params.command} 2> {log:q}"


rule trace_rays:
    """Trace each frame with Sionna RT, and write InSite paths files."""
    input:
        scenes="results/scenes/{site}",
    output:
        rays=directory("results/sites/{site}/trajectories/{trajectory}/rays"),
        positions="results/sites/{site}/trajectories/{trajectory}/positions.csv",
    log:
        "logs/trace_rays/{site}/{trajectory}.log",
    benchmark:
        "logs/trace_rays/{site}/{trajectory}.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=per_attempt(2000),
        runtime=per_attempt(30),
    params:
        **job(
            "trace_rays",
            trajectory=lambda wildcards: wildcards.trajectory,
            tracing=lambda wildcards: settings.tracing_of(wildcards.site),
        ),
    shell:
        "{params.command} 2> {log:q}"


rule export_insite:
    """Optional: each frame's geometry, for tracing in Wireless InSite."""
    input:
        scenes="results/scenes/{site}",
    output:
        folder=directory("results/insite/{site}/{trajectory}"),
    log:
        "logs/export_insite/{site}/{trajectory}.log",
    benchmark:
        "logs/export_insite/{site}/{trajectory}.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=per_attempt(1000),
        runtime=per_attempt(20),
    params:
        **job(
            "export_insite",
            trajectory=lambda wildcards: wildcards.trajectory,
            frequency_hz=settings.tracing.frequency_hz,
        ),
    shell:
        "{params.command} 2> {log:q}"
