# Longer comparisons with JAX's CPU backend.

.PHONY: test-primitives test-jax-suite test-jax-suite-sharded test-jax-suite-wheel \
	test-jax-suite-runner

PYTHON_SOURCES += $(addprefix tests/jax_suite/,results.py run.py worker.py)

# How many primitive harnesses to run, and what fraction of JAX's own tests.
PRIMITIVES := all
JAX_FRACTION := 1

RUN_JAX_SUITE = .envs/jax-$(JAX)/bin/python tests/jax_suite/run.py --rerun all --sample $(JAX_FRACTION) \
	$(or $(JAX_CHECKOUT),$(error set JAX_CHECKOUT to a checkout of JAX at jax-v$(JAX)))
JAX_SUITE = $(RUN_JAX_SUITE) --known-failures tests/jax_suite/known_failures.txt
JAX_SUITE_ON_WHEEL = $(WITH_WHEELS) JAX_NUM_CPU_DEVICES=8 REFCPU_DEVICE_COUNT=8 $(JAX_SUITE) --installed

test-primitives: build env-jax-$(JAX) ## Run all of JAX's primitive harnesses, not a sample
	HARNESS_SAMPLE=$(PRIMITIVES) \
		.envs/jax-$(JAX)/bin/python $(PYTEST) tests/semantics/test_primitive_harnesses.py

test-jax-suite: build env-jax-$(JAX) ## Run JAX's own test files from JAX_CHECKOUT
	$(JAX_SUITE) --plugin $(PLUGIN)

test-jax-suite-sharded: wheels ## Score its pmap, shard_map and pjit files, on 8 devices
	$(JAX_SUITE_ON_WHEEL) --files pmap shard_map pjit

test-jax-suite-wheel: wheels ## Score five files that need what the wheel unlocks
	$(JAX_SUITE_ON_WHEEL) --files linalg api array python_callback debugging_primitives

test-jax-suite-runner: build env-jax-$(JAX) ## Test the runner of JAX's suite and its gate; needs no checkout
	.envs/jax-$(JAX)/bin/python $(PYTEST) tests/jax_suite
