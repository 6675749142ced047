# The conformance harness.

.PHONY: test-harness test-harness-full

PYTHON_SOURCES += conformance/generator
CHECK_XLA = scripts/offline $(HARNESS) run $(XLA_PLUGIN) --jobs 2 \
	--baseline conformance/baselines/xla-cpu-pjrt-0.0.1.txt

test-harness: build env-tools env-jax-$(JAX) ## Run the harness on our plugin, on planted defects and on XLA's
	cd conformance && ../.envs/tools/bin/python -m generator --check
	.envs/jax-$(JAX)/bin/python $(PYTEST) conformance/tests
	$(CHECK_XLA) --filter program.basic

test-harness-full: build env-tools ## Run all checks on XLA's plugin, and the corpus in PJRT_TEST_DATA on ours
	@test -d "$(PJRT_TEST_DATA)" || { echo "set PJRT_TEST_DATA to the folder of test data"; exit 1; }
	$(CHECK_XLA) --html $(BUILD)/xla-cpu-pjrt.html
	$(HARNESS) run $(BUILD)/libpjrt_reference_cpu.so --jobs 2 \
		--corpus $(PJRT_TEST_DATA)/stablehlo --filter corpus.
