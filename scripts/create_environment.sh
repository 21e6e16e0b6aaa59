#!/usr/bin/env bash
# Makes an empty .venv/: from environment.yml where there is a conda tool, else with venv.
set -euo pipefail
cd "$(dirname "$0")/.."
rm -rf .venv

specification=environment.yml
if [ "$(uname)" != Linux ]; then
    specification=$(mktemp -d)/environment.yml
    sed '/on Linux/,$d' environment.yml >"$specification"
fi

if command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$PWD/.venv" --file "$specification"
elif conda=$(command -v mamba || command -v conda); then
    "$conda" env create --yes --quiet --prefix "$PWD/.venv" --file "$specification"
elif ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    echo "Beamsight needs Python 3.11 or later as python3, or micromamba, mamba or conda." >&2
    exit 1
elif ! python3 -m venv .venv; then
    echo "Python's venv module is missing. On Debian and Ubuntu: sudo apt-get install python3-venv" >&2
    exit 1
fi
touch .venv/.created
