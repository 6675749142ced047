.PHONY: lint

# Tests need no annotations, so mypy reads only these.
PYTHON_SOURCES += conformance/jax_checks.py

MYPY := .envs/tools/bin/mypy --strict --python-executable .envs/jax-$(JAX)/bin/python

lint: env-tools env-jax-$(JAX) ## Check formatting, lints and types
	cargo fmt --all --check
	LIBCLANG_PATH=$(TOOL_PACKAGES)/clang/native \
		cargo clippy --locked --workspace --all-targets --all-features -- -D warnings
	.envs/tools/bin/ruff check
	.envs/tools/bin/ruff format --check
	$(MYPY) $(PYTHON_SOURCES)
	$(MYPY) template/hatch_build.py
