# Other systems than the one that builds. Both targets need micromamba.

.PHONY: env-cross build-arm test-arm check-macos

# conda-forge has this version's standard library for macOS, and its source to build that for Arm.
CROSS_RUST := 1.96.0
CROSS := $(BUILD)/../cross
CROSS_CARGO = PATH="$(CURDIR)/.envs/cross-rust/bin:$$PATH" CARGO_TARGET_DIR=$(CROSS) cargo
ARM := aarch64-unknown-linux-gnu
ARM_CARGO = RUSTC_BOOTSTRAP=1 CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu" \
	$(CROSS_CARGO) $(1) -Zbuild-std --release --locked --target $(ARM)

env-cross:
	@test -x .envs/cross-rust/bin/cargo || micromamba create -qy -p $(CURDIR)/.envs/cross-rust -c conda-forge \
		rust=$(CROSS_RUST) rust-src=$(CROSS_RUST) rust-std-aarch64-apple-darwin=$(CROSS_RUST)

build-arm: env-cross ### Cross-build the reference plugin and the harness for Linux on Arm
	@scripts/install-packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
	$(call ARM_CARGO,build) -p pjrt-reference-cpu -p pjrt-conformance

test-arm: build build-arm env-jax-$(JAX) ## Cross-build for Linux on Arm, and run the engine's tests and the harness under QEMU
	$(call ARM_CARGO,test) --lib --tests -p stablehlo-cpu -p stablehlo-cpu-kernels
	ARM_BUILD=$(CROSS)/$(ARM)/release .envs/jax-$(JAX)/bin/python $(PYTEST) tests/platforms

# One example has a driver in C, which a check compiles and never links, so any compiler will do.
check-macos: env-cross ## Check that every crate compiles for macOS
	CC_aarch64_apple_darwin=cc CRATE_CC_NO_DEFAULTS=1 RUSTFLAGS="-D warnings" $(CROSS_CARGO) check \
		--locked --workspace --lib --bins --examples --target aarch64-apple-darwin
