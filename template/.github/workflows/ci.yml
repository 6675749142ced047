name: CI

on: [push, pull_request]

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Lint
        run: cargo fmt --check && cargo clippy -- -D warnings
      - name: Build the wheel
        run: pip wheel --no-deps --wheel-dir dist .
      - name: Install the harness and JAX
        run: cargo install --locked --git "{{sdk_git}}" pjrt-conformance && pip install jax
      - name: Check conformance
        run: pjrt-conformance run dist/*.whl --jax python --baseline conformance-baseline.txt
      - uses: actions/upload-artifact@v4
        with:
          name: wheel
          path: dist/*.whl
