# `make env-NAME` gives the Python environment .envs/NAME.

# Packages are compiled as they are first imported. Without that cache, each import of JAX takes 4 s.
unexport PYTHONDONTWRITEBYTECODE

# The range of Python 3 versions that each JAX has wheels for, where that is narrower than ours.
PYTHONS_0.4.26 := --python 11 12
PYTHONS_0.4.38 := --python 11 13
PYTHONS_0.6.2 := --python 11 13
PYTHONS_0.12.1 := --python 12 99
# It predates NumPy 2.
PINS_0.4.26 := 'numpy<2' 'scipy<1.13'

env-jax-%:
	@scripts/python-env jax-$* $(PYTHONS_$*) jax==$* jaxlib==$* $(PINS_$*) pytest absl-py

.PHONY: env-tools
env-tools:
	@scripts/python-env tools libclang xla-cpu-pjrt==0.0.1 numpy ml_dtypes ruff mypy

# For use in recipes, once the environment exists.
TOOL_PACKAGES = $$(echo $(CURDIR)/.envs/tools/lib/python3*/site-packages)
XLA_PLUGIN = $(TOOL_PACKAGES)/xla_plugins/xla_cpu_pjrt/xla_cpu_pjrt.so
