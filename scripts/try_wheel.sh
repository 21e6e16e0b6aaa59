#!/usr/bin/env bash
# Installs Beamsight outside the checkout, and runs the tiny study in a new folder with a space in its name.
# usage: scripts/try_wheel.sh [git]    (git: install from this repository's URL instead of a built wheel)
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The new environment borrows PyTorch and the other dependencies from .venv, but not Beamsight.
environment="$scratch/an environment"
.venv/bin/python -m venv "$environment"
python="$environment/bin/python"
packages='import sysconfig; print(sysconfig.get_path("purelib"))'
.venv/bin/python -c "$packages" >"$("$python" -c "$packages")/dependencies.pth"

if [ "${1:-}" = git ]; then
    package="git+file://$checkout"
else
    .venv/bin/python -m pip wheel --quiet --no-deps --wheel-dir "$scratch" .
    package=$(echo "$scratch"/*.whl)
fi
"$python" -m pip install --quiet --no-deps --ignore-installed "$package"

cd "$scratch"
"$python" -c 'import pipeline_lib, sys; sys.exit(not pipeline_lib.__file__.startswith(sys.prefix))'
"$environment/bin/beamsight" init "my study"
cd "my study"
cp "$checkout/.test/config/config.yaml" config/config.yaml
"$python" -m snakemake --cores all results/finetune/target.pt --quiet rules progress
test -s results/finetune/target.pt
echo "The installed workflow made results/finetune/target.pt."
