# StableHLO text.

.PHONY: test-text

test-text: build env-jax-0.4.38 env-jax-$(JAX) ## Exchange text with the oldest and the default jaxlib
	for version in 0.4.38 $(JAX); do \
		JAX_PLATFORMS=cpu .envs/jax-$$version/bin/python $(PYTEST) stablehlo-ir/tests/jaxlib/test_text.py || exit; \
	done
