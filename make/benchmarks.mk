# Speed, beside JAX's CPU backend. Run these on a quiet machine.

.PHONY: bench bench-scaling bench-partitioning

PYTHON_SOURCES += benches

bench: build env-jax-$(JAX) ## Time the reference plugin beside XLA, and the SDK alone
	.envs/jax-$(JAX)/bin/python benches/compare.py $(BUILD) --chart $(BUILD)/performance.svg
	$(BUILD)/examples/execute_cost

bench-scaling: build env-jax-$(JAX) ## Time cumsum, sort, gather and scatter on 10 million elements
	.envs/jax-$(JAX)/bin/python benches/scaling.py $(PLUGIN)

bench-partitioning: build env-jax-$(JAX) ## Partition a training step for 4 to 1,024 devices
	.envs/jax-$(JAX)/bin/python benches/partitioning.py $(BUILD)
