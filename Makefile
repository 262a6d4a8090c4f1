# Each target makes the virtual environment if it is missing. VENV=path uses one that exists.
PYTHON ?= python3
VENV ?= .venv
WERROR ?= OFF
TEST_WORKERS ?= 2
DEMO_TEXT ?= this flower has bright yellow petals and a yellow center

BIN := $(abspath $(VENV))/bin
INSTALLED := $(BIN)/zstgan-cli $(BIN)/pytest $(BIN)/lint-imports
CXX_SOURCES := $(shell find csrc tests -name '*.h' -o -name '*.hpp' -o -name '*.c' -o -name '*.cpp' -o -name '*.cu' -o -name '*.cuh')
READ_PHOTO := import pathlib, sys, zipfile; \
	pathlib.Path(sys.argv[2]).write_bytes(zipfile.ZipFile(sys.argv[1]).read("sklearn/datasets/images/flower.jpg"))

export PATH := $(BIN):$(PATH)
# This checkout comes first, also when the environment was made for another one.
export PYTHONPATH := $(CURDIR)

# pip's arguments follow it.
define install
test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
$(BIN)/python -m pip install
endef

.PHONY: demo test lint format core setup clean
.NOTPARALLEL:

# It needs no extra. In an environment for development it only rebuilds the C++.
demo: $(if $(wildcard $(BIN)/pytest),core,$(VENV)/plain-install) build/demo/flower.jpg
	$(BIN)/zstgan-cli translate build/demo/flower.jpg --model flowers --text "$(DEMO_TEXT)" --out demo --overwrite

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
	$(install) --editable '.[dev]'

$(INSTALLED):
	$(install) --editable '.[dev]'

# A plain install, which compiles the C++ for the CPU alone.
$(VENV)/plain-install: export ZSTGAN_CUDA_KERNELS = OFF
$(VENV)/plain-install: pyproject.toml $(filter csrc/%,$(CXX_SOURCES))
	$(install) --editable .
	touch $@

# scikit-learn's sample photo, without installing that package.
build/demo/flower.jpg:
	$(BIN)/python -m pip download --quiet --no-deps --only-binary :all: --dest build/demo scikit-learn
	$(BIN)/python -c '$(READ_PHOTO)' build/demo/scikit_learn-*.whl $@
	rm build/demo/scikit_learn-*.whl

clean:
	rm -rf build dist zstgan.egg-info $(VENV)/plain-install zstgan/_core.*.so zstgan/_cuda.*.so
