"""Seeded random programs, on each plugin and on the evaluator."""

import pytest
from drivers import EVALUATOR, OPENCL, PORTABLE, SAMPLE, WGPU

PROGRAMS = 400
AT_ONCE = 50


def batches():
    """Each driver gets other programs."""
    count = round(SAMPLE * PROGRAMS)
    for position, driver in enumerate([WGPU, PORTABLE, OPENCL]):
        for start in range(0, count, AT_ONCE):
            seeds = range(position * PROGRAMS, position * PROGRAMS + count)[start:][:AT_ONCE]
            yield pytest.param(driver, seeds, id=f"{driver.name}-{seeds[0]}")


@pytest.mark.parametrize(("driver", "seeds"), list(batches()))
def test_the_results_are_the_evaluators(driver, seeds):
    driver.run(
        f"import random_programs; random_programs.check({seeds})",
        PJRT_NAMES_AND_LIBRARY_PATHS=f"cpu_plugin:{driver.library},evaluator:{EVALUATOR}",
        JAX_ENABLE_X64="1",
    )
