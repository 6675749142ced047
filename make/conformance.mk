# The conformance harness.

.PHONY: test-harness test-harness-full

PYTHON_SOURCES += conformance/generator
FULL_RUNS := conformance/tests/test_full_runs.py

test-harness: build env-tools env-jax-$(JAX) ## Run the harness on our plugin, on planted defects and on XLA's
	cd conformance && ../.envs/tools/bin/python -m generator --check
	.envs/jax-$(JAX)/bin/python $(PYTEST) conformance/tests --ignore $(FULL_RUNS)
	scripts/offline $(HARNESS) run $(XLA_PLUGIN) --jobs 2 --filter program.basic

test-harness-full: build env-tools env-jax-$(JAX) ## Run all checks on XLA's plugin, and the corpus in PJRT_TEST_DATA on ours
	@test -d "$(PJRT_TEST_DATA)" || { echo "set PJRT_TEST_DATA to the folder of test data"; exit 1; }
	XLA_PLUGIN=$(XLA_PLUGIN) PJRT_TEST_DATA=$(abspath $(PJRT_TEST_DATA)) \
		scripts/offline .envs/jax-$(JAX)/bin/python $(PYTEST) $(FULL_RUNS)
