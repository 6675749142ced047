# Longer comparisons with JAX's CPU backend, and the scaling benchmark.

.PHONY: test-primitives test-jax-suite bench-scaling

PYTHON_SOURCES += tests/jax_suite benches/scaling.py

test-primitives: build env-jax-$(JAX) ## Run all of JAX's primitive harnesses, not a sample
	HARNESS_SAMPLE=all .envs/jax-$(JAX)/bin/python $(PYTEST) tests/semantics/test_primitive_harnesses.py

test-jax-suite: build env-jax-$(JAX) ## Run JAX's own test files from JAX_CHECKOUT
	.envs/jax-$(JAX)/bin/python tests/jax_suite/run.py --plugin $(PLUGIN) --rerun all \
		$(or $(JAX_CHECKOUT),$(error set JAX_CHECKOUT to a checkout of JAX at jax-v$(JAX)))

bench-scaling: build env-jax-$(JAX) ## Time cumsum, sort, gather and scatter on 10 million elements
	.envs/jax-$(JAX)/bin/python benches/scaling.py $(PLUGIN)
