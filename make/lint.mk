.PHONY: lint

# Tests need no annotations, so mypy reads only these.
PYTHON_SOURCES += conformance/jax_checks.py

# Checks files against the packages of one environment.
MYPY = .envs/tools/bin/mypy --strict --python-executable .envs/$(1)/bin/python

lint: env-tools env-jax-$(JAX) env-structure ## Check formatting, lints and types
	cargo fmt --all --check
	LIBCLANG_PATH=$(TOOL_PACKAGES)/clang/native \
		cargo clippy --locked --workspace --all-targets --all-features -- -D warnings
	.envs/tools/bin/ruff check
	.envs/tools/bin/ruff format --check
	$(call MYPY,jax-$(JAX)) $(PYTHON_SOURCES)
	$(call MYPY,jax-$(JAX)) template/hatch_build.py
	$(call MYPY,structure) tests/structure/imports.py
