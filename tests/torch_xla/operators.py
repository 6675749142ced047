"""Runs operators from torch's own catalogue on `PJRT_DEVICE`, and compares with torch's CPU.

Takes their names on standard input. It prints each name, and then its outcome, so that a crash can
be pinned on one. With no names it lists them.
"""

import sys
import warnings

import torch
import torch_xla
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_leaves, tree_map_only

# What `empty` and its kin give is undefined.
OPERATORS = {
    op.full_name: op
    for op in op_db
    if op.supports_dtype(torch.float32, "cpu") and "empty" not in op.name
}


def results_and_gradients(op, sample, device):
    def moved(x):
        return x.detach().clone().to(device).requires_grad_(x.requires_grad)

    first, args, kwargs = tree_map_only(
        torch.Tensor, moved, (sample.input, sample.args, sample.kwargs)
    )
    results = tree_leaves(op(first, *args, **kwargs))
    inputs = [x for x in tree_leaves((first, args)) if getattr(x, "requires_grad", False)]
    terms = [x.abs().sum() for x in results if getattr(x, "requires_grad", False)]
    gradients = torch.autograd.grad(sum(terms), inputs, allow_unused=True) if terms else ()
    return tree_map_only(torch.Tensor, lambda x: x.detach().cpu(), [results, gradients])


def outcome(op):
    torch.manual_seed(0)
    samples = list(op.sample_inputs("cpu", torch.float32, requires_grad=op.supports_autograd))
    # The largest, since many of the first are scalars or empty.
    sample = max(
        samples, key=lambda each: sum(torch.as_tensor(x).numel() for x in tree_leaves(each.input))
    )
    expected = results_and_gradients(op, sample, "cpu")
    actual = results_and_gradients(op, sample, torch_xla.device())
    torch.testing.assert_close(actual, expected, rtol=1e-3, atol=1e-3, equal_nan=True)
    return "pass with gradients" if expected[1] else "pass"


warnings.simplefilter("ignore")
# Autograd counts the devices when it first runs.
torch.zeros(1, device=torch_xla.device())
names = sys.stdin.read().split()
for name in names or OPERATORS:
    print("operator", name, flush=True)
    try:
        said = outcome(OPERATORS[name]) if names else "listed"
    except Exception as error:
        said = f"fail: {str(error)[:300]!r}"
    print("outcome", said, flush=True)
