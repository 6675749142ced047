"""A wrapper names every item of the traits, or it would take a default in the backend's place.

Clippy's `missing_trait_methods` does that for methods, and not for constants.
"""

import re

import pytest
from plugins import ROOT


def constants(path):
    return set(re.findall(r"^    const (\w+):", (ROOT / path).read_text(), re.MULTILINE))


@pytest.mark.parametrize(
    "wrapper", ["host-fallback/src/client.rs", "tests/backends/src/observed.rs"]
)
def test_it_sets_every_constant_of_a_client(wrapper):
    expected = constants("pjrt-plugin-sdk/src/traits/client.rs")
    assert "PLATFORM" in expected and constants(wrapper) == expected


def test_each_trait_that_the_fallback_wraps_is_held_to_all_its_methods():
    source = "".join(path.read_text() for path in (ROOT / "host-fallback/src").glob("*.rs"))
    pattern = r"(.*)\nimpl<[^>]*> (Client|Buffer|Executable|Device)\b"
    found = {name: before for before, name in re.findall(pattern, source)}
    lint = "#[deny(clippy::missing_trait_methods)]"
    assert found == dict.fromkeys(["Client", "Buffer", "Executable"], lint)
