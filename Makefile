# Each target makes the virtual environment if it is missing. VENV=path uses one that exists.
PYTHON ?= python3
VENV ?= .venv
WERROR ?= OFF
TEST_WORKERS ?= 2
DEMO_TEXT ?= this flower has bright yellow petals and a yellow center

BIN := $(abspath $(VENV))/bin
INSTALLED := $(BIN)/zstgan-cli $(BIN)/pytest $(BIN)/lint-imports
CXX_SOURCES := $(shell find csrc tests -name '*.h' -o -name '*.hpp' -o -name '*.c' -o -name '*.cpp' -o -name '*.cu' -o -name '*.cuh')
FIND_PHOTO := from importlib.resources import files; print(files("sklearn.datasets.images") / "flower.jpg")

export PATH := $(BIN):$(PATH)
# This checkout comes first, also when the environment was made for another one.
export PYTHONPATH := $(CURDIR)

define install
test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
$(BIN)/python -m pip install --editable '.[dev]'
endef

.PHONY: demo test lint format core setup clean
.NOTPARALLEL:

demo: core
	$(BIN)/zstgan-cli translate "$$($(BIN)/python -c '$(FIND_PHOTO)')" \
		--model flowers --text "$(DEMO_TEXT)" --out demo --overwrite

test: core
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n $(TEST_WORKERS) --dist loadfile

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror $(CXX_SOURCES)

format: $(INSTALLED)
	$(BIN)/ruff check --select I --fix .
	$(BIN)/ruff format .
	$(BIN)/clang-format -i $(CXX_SOURCES)

# Rebuilds what changed in the C++ and puts the extension in zstgan/.
core: $(INSTALLED)
	$(BIN)/cmake -S . -B build/core -G Ninja --log-level=WARNING \
		-DZSTGAN_PYTHON=ON -DZSTGAN_WERROR=$(WERROR) -DPython_EXECUTABLE=$(BIN)/python
	$(BIN)/cmake --build build/core
	$(BIN)/cmake --install build/core --component python --prefix .

# Run this after the dependencies in pyproject.toml change.
setup:
	$(install)

$(INSTALLED):
	$(install)

clean:
	rm -rf build dist zstgan.egg-info zstgan/_core.*.so zstgan/_cuda.*.so
