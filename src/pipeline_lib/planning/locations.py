"""Where the workflow's own files are: inside an installed package, or at the top of a checkout."""

from pathlib import Path

PACKAGE = Path(__file__).parents[1]
BUNDLE = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parents[1]
SNAKEFILE = BUNDLE / "workflow" / "Snakefile"
SCRIPTS = BUNDLE / "workflow" / "scripts"
