import jax
import pytest


@pytest.fixture(autouse=True)
def sixty_four_bit_types():
    with jax.enable_x64(True):
        yield
