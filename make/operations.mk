# Longer comparisons with JAX's CPU backend.

.PHONY: test-primitives test-jax-suite test-jax-suite-sharded test-jax-suite-wheel

PYTHON_SOURCES += tests/jax_suite

JAX_SUITE = .envs/jax-$(JAX)/bin/python tests/jax_suite/run.py --rerun all \
	$(or $(JAX_CHECKOUT),$(error set JAX_CHECKOUT to a checkout of JAX at jax-v$(JAX)))
JAX_SUITE_ON_WHEEL = $(WITH_WHEELS) JAX_NUM_CPU_DEVICES=8 REFCPU_DEVICE_COUNT=8 $(JAX_SUITE) --installed

test-primitives: build env-jax-$(JAX) ## Run all of JAX's primitive harnesses, not a sample
	HARNESS_SAMPLE=all .envs/jax-$(JAX)/bin/python $(PYTEST) tests/semantics/test_primitive_harnesses.py

test-jax-suite: build env-jax-$(JAX) ## Run JAX's own test files from JAX_CHECKOUT
	$(JAX_SUITE) --plugin $(PLUGIN)

test-jax-suite-sharded: wheels ## Score its pmap, shard_map and pjit files, on 8 devices
	$(JAX_SUITE_ON_WHEEL) --required-rate 0.97 --files pmap shard_map pjit

test-jax-suite-wheel: wheels ## Score five files that need what the wheel unlocks
	$(JAX_SUITE_ON_WHEEL) --required-rate 0.99 \
		--files linalg api array python_callback debugging_primitives
