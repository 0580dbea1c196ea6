# CMake does the building; this file holds the commands that people type.
BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
# Debian's packages install for the system's Python, which need not be the first on PATH.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
PYTEST_FLAGS ?= -m "not slow"
FUZZ_SECONDS ?= 300
# Debian's suite whose Slurm is tested; by default, the Slurm that is installed.
SLURM ?=
# Job owners must be able to reach it, which they may not the source tree.
SLURM_DIR ?= /var/tmp/mete-slurm/$(SLURM)
# OpenPBS is built there once, from the folder that OPENPBS_SOURCE names.
PBS_DIR ?= /var/tmp/mete-pbs
# Debian's suite whose systemd and kernel are tested. Its disk is made once.
SYSTEMD ?= bookworm
SYSTEMD_DIR ?= /var/tmp/mete-systemd/$(SYSTEMD)

.PHONY: all demo bench test test-all test-sanitized test-clients test-slurm test-pbs test-gpu fuzz lint format clean
MAKEFLAGS += --no-print-directory
# Where the compiler is cached, another copy of the tree can then use the same objects.
export CCACHE_BASEDIR = $(CURDIR)

all:
	@scripts/need-packages build
	@cmake -S . -B $(BUILD) --log-level=WARNING $(CMAKE_FLAGS) >/dev/null
	@cmake --build $(BUILD) -j $(JOBS)

.PHONY: install package conda-package test-package test-conda test-systemd
install: all
	@umask 022 && DESTDIR="$(DESTDIR)" cmake --install $(BUILD) --prefix "$(PREFIX)" >/dev/null
	@echo "Installed $(DESTDIR)$(PREFIX)/bin/mete"

package: all
	@scripts/need-packages package
	@cmake --build $(BUILD) -j $(JOBS) --target packaged_mete >/dev/null
	@if [ -e /etc/debian_version ]; then packaging/make-deb $(BUILD); fi
	@packaging/make-rpm $(BUILD)

# It needs rattler-build, from conda-forge, and neither root nor any library of this system's.
conda-package:
	@rattler-build build --recipe packaging/conda --channel conda-forge --output-dir build-conda

# It builds a clone, so it tests what has been committed.
test-package:
	@scripts/need-packages build package test-package
	$(PYTHON) -m pytest tests/package $(PYTEST_FLAGS)

# It needs micromamba, which fetches the rest.
test-conda:
	@scripts/need-packages test-package test-conda
	$(PYTHON) -m pytest tests/package/test_conda.py

test-systemd: package
	@scripts/need-packages test-systemd
	tests/systemd/make-disk $(SYSTEMD_DIR) $(SYSTEMD)
	METE_DISK=$(SYSTEMD_DIR) METE_DEB=$$(ls $(BUILD)/mete_*.deb) \
		$(PYTHON) -m pytest tests/systemd $(PYTEST_FLAGS)

demo: all
	@scripts/demo $(BUILD)/bin/mete $(BUILD)/demo-report.html

test:
	@scripts/need-packages build test
	@$(MAKE) all
	@cmake --build $(BUILD) -j $(JOBS) --target unit_tests
	@ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure --no-tests=error
	METE_BIN=$(BUILD)/bin/mete G_SLICE=always-malloc $(PYTHON) -m pytest -n 4 $(PYTEST_FLAGS)

test-all:
	@$(MAKE) test PYTEST_FLAGS=

SANITIZED = BUILD=build-sanitized CMAKE_FLAGS="$(CMAKE_FLAGS) -DMETE_SANITIZE=ON"
.PHONY: sanitized
sanitized:
	@$(MAKE) all $(SANITIZED)
	@cmake --build build-sanitized -j $(JOBS) --target unit_tests

# A browser's tests spend their time in the browser, and other tests write the same pages.
test-sanitized:
	@$(MAKE) test $(SANITIZED) PYTEST_FLAGS='$(PYTEST_FLAGS) --ignore-glob="*browser*"'

test-clients:
	@scripts/need-packages build test clients
	@scripts/need-clients build-clients/env
	@$(MAKE) all
	METE_BIN=$(BUILD)/bin/mete METE_CLIENTS=build-clients/env $(PYTHON) -m pytest -n 3 tests/clients

# ONLY names some lines, as `bench/run --list` does. Slurm, a peer, can be run by root alone.
bench:
	@scripts/need-packages build bench $$([ "$$(id -u)" != 0 ] || echo slurm) >&2
	@$(MAKE) all >&2
	@$(PYTHON) bench/run --mete $(BUILD)/bin/mete $(ONLY)

test-slurm:
	@scripts/need-packages build test slurm
	@$(MAKE) all
	$(if $(SLURM),tests/slurm/slurm-current fetch $(SLURM_DIR) $(SLURM))
	METE_BIN=$(BUILD)/bin/mete G_SLICE=always-malloc \
		$(if $(SLURM),tests/slurm/slurm-current run $(SLURM_DIR)) \
		$(PYTHON) -m pytest -n 6 --dist loadfile tests/slurm

test-pbs:
	@scripts/need-packages build test pbs
	@$(MAKE) all
	tests/pbs/pbs-testbed build $(PBS_DIR) "$(OPENPBS_SOURCE)"
	METE_BIN=$(BUILD)/bin/mete G_SLICE=always-malloc \
		tests/pbs/pbs-testbed run $(PBS_DIR) $(PYTHON) -m pytest tests/pbs

test-gpu:
	@scripts/need-packages build test
	@$(MAKE) all
	METE_BIN=$(BUILD)/bin/mete $(PYTHON) -m pytest tests/gpu

# FUZZ names some of the harnesses in tests/fuzz.
fuzz:
	@scripts/need-packages build test fuzz
	@cmake -S . -B build-fuzz --log-level=WARNING -DCMAKE_C_COMPILER=clang -DMETE_SANITIZE=ON \
		-DMETE_FUZZ=ON >/dev/null
	@cmake --build build-fuzz -j $(JOBS) --target fuzzers
	@scripts/fuzz build-fuzz $(FUZZ_SECONDS) $(FUZZ)

lint:
	@scripts/need-packages build test lint
	@$(MAKE) all
	@PYTHON=$(PYTHON) scripts/lint $(BUILD)

format:
	@scripts/need-packages lint
	find src tests -name '*.[ch]' -exec clang-format -i {} +

clean:
	rm -rf build build-sanitized build-clients build-conda build-fuzz
