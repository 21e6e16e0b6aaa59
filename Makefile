PYTHON := .venv/bin/python
INSTALL := $(PYTHON) -m pip install --quiet --editable

.PHONY: run test lint bench scale

run: .venv/.run
	$(PYTHON) -m snakemake --cores all results/finetune/target.pt

test: .venv/.test
	$(PYTHON) -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/.test
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy
	.venv/bin/snakefmt --check Snakefile workflow
	$(PYTHON) -m snakemake --lint

# `make bench CASES="labels parse"` runs only those modules of benchmarks/cases.
bench: .venv-bench/.ready
	.venv-bench/bin/python -m benchmarks.run $(CASES)

scale: .venv/.test
	$(PYTHON) -m benchmarks.scale

.venv/.created: environment.yml
	scripts/create_environment.sh

.venv/.run: .venv/.created pyproject.toml
	$(INSTALL) ".[simulate]"
	touch $@

.venv/.test: .venv/.run
	$(INSTALL) ".[blender,export,dev]"
	touch $@

# The peers change NumPy's version, so they get an environment of their own.
.venv-bench/.ready: .venv/.test benchmarks/requirements.txt
	$(PYTHON) -m venv --clear --system-site-packages .venv-bench
	.venv-bench/bin/python -m pip install --quiet --editable ".[simulate,blender]" --requirement benchmarks/requirements.txt
	touch $@
