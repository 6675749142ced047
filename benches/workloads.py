"""The programs that are timed. Each has two sets of sizes, so that no tuning can fit just one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import jax.numpy as jnp
import numpy as np
from models import Program
from programs import arrays, linear_algebra, networks, probability, simulation


@dataclass(frozen=True)
class Workload:
    name: str
    build: Callable[..., Program]
    sizes: tuple[tuple[int, ...], tuple[int, ...]]
    # How far the backends' results may differ, as a share of the largest element.
    tolerance: float = 1e-3

    @property
    def is_training(self) -> bool:
        return self.name.endswith("training")

    @property
    def is_sort(self) -> bool:
        return self.name in ("sort", "top k")


WORKLOADS = [
    Workload("GELU chain", arrays.gelu_chain, ((1024, 1024), (77, 30, 100))),
    Workload("arithmetic chain", arrays.arithmetic_chain, ((1024, 1024), (100_003,))),
    Workload("softmax", arrays.softmax, ((1024, 1024), (6, 500, 77))),
    Workload("layer norm", arrays.layer_norm, ((1024, 768), (9, 700, 96))),
    Workload("gather", arrays.gather, ((16384, 50_000, 64), (500_000, 300_000))),
    Workload("scatter", arrays.scatter, ((16384, 10_000, 64), (500_000, 3000))),
    Workload("sort", arrays.sort, ((100_000,), (300, 500))),
    Workload("FFT", arrays.fft, ((256, 1024), (100, 1500))),
    Workload("transpose", arrays.transpose, ((1024, 1024), (32, 56, 56, 48))),
    Workload("polar chain", arrays.polar_chain, ((512, 512), (100003,))),
    Workload("complex chain", arrays.complex_chain, ((512, 512), (70001,))),
    Workload("integer hashing", arrays.integer_hash, ((1000000, 1009), (100003, 65521))),
    Workload("image bytes", arrays.image_bytes, ((16, 224), (100, 32))),
    Workload("column statistics", arrays.column_statistics, ((4096, 256), (100000, 10))),
    Workload("running sum", arrays.running_sum, ((1000000,), (1000, 300))),
    Workload("histogram", arrays.histogram, ((1000000, 256), (200000, 50000))),
    Workload("top k", arrays.top_k, ((64, 30000, 40), (4096, 64, 2))),
    Workload("interpolation", arrays.interpolation, ((200000, 1000), (50000, 20))),
    Workload("image warp", arrays.image_warp, ((512,), (150,))),
    Workload("signal filter", arrays.signal_filter, ((100000, 31), (10000, 500))),
    Workload("cross products", arrays.cross_products, ((200000,), (3000,))),
    Workload("segment maximum", arrays.segment_maximum, ((100000, 16, 1000), (20000, 64, 5000))),
    Workload("complex sums", arrays.complex_sums, ((1000, 500), (50000, 6))),
    Workload("tiny products", linear_algebra.product, ((50000, 3, 3, 3), (2000, 4, 4, 1))),
    Workload("square product", linear_algebra.product, ((512, 512, 512), (1000, 1000, 1000))),
    Workload("skinny product", linear_algebra.product, ((8, 768, 3072), (4000, 500, 12))),
    Workload("batched product", linear_algebra.product, ((32, 128, 64, 128), (500, 24, 40, 24))),
    Workload(
        "i32 product",
        partial(linear_algebra.typed_product, np.int32, np.int32),
        ((256, 256, 256), (1000, 50, 120)),
    ),
    Workload(
        "i8 product",
        partial(linear_algebra.typed_product, np.int8, np.int32),
        ((256, 512, 512), (16, 768, 1000)),
    ),
    Workload(
        "bf16 product",
        partial(linear_algebra.typed_product, jnp.bfloat16, np.float32),
        ((512, 512, 512), (8, 768, 3072)),
    ),
    Workload(
        "complex product",
        partial(linear_algebra.typed_product, np.complex64, np.complex64),
        ((256, 256, 256), (1000, 60, 90)),
    ),
    Workload("Cholesky solve", linear_algebra.cholesky_solve, ((1000, 10), (200, 200))),
    Workload("LU solve", linear_algebra.lu_solve, ((800, 4), (150, 150))),
    Workload("many small solves", linear_algebra.lu_solve, ((5000, 4, 1), (500, 16, 3))),
    Workload("QR", linear_algebra.qr, ((512, 512), (2000, 50))),
    Workload("SVD", linear_algebra.svd, ((256, 256), (1000, 60))),
    Workload("eigh", linear_algebra.eigh, ((300,), (500, 6))),
    Workload("conjugate gradients", linear_algebra.conjugate_gradients, ((1000, 15), (64, 15))),
    Workload(
        "MLP training", networks.mlp, ((128, 784, 512, 256, 10), (500, 100, 300, 300, 300, 20))
    ),
    Workload(
        "transformer training",
        networks.transformer,
        ((8, 64, 4, 128, 1000), (4, 150, 2, 192, 3000)),
    ),
    Workload("CNN training", networks.cnn, ((32, 32, 3, 32, 64), (20, 28, 1, 24, 40, 72))),
    Workload("GPT-2 decoding", networks.gpt2_token, ((6, 768, 128), (4, 512, 500))),
    Workload(
        "bf16 transformer",
        networks.half_transformer,
        ((8, 64, 4, 128, 1000), (1, 200, 2, 384, 3000)),
        tolerance=0.1,
    ),
    Workload("attention", networks.attention, ((2, 512, 8, 64), (16, 50, 4, 32))),
    Workload("rotary embedding", networks.rotary_embedding, ((4, 512, 8, 64), (1, 300, 12, 128))),
    Workload("LSTM", networks.lstm, ((100, 32, 128), (2000, 1, 24))),
    Workload("complex recurrence", networks.complex_recurrence, ((5000, 64), (500, 1000))),
    Workload("parallel scan", networks.parallel_scan, ((4096, 128), (50000, 4))),
    Workload("depthwise convolution", networks.depthwise_convolution, ((8, 56, 64), (1, 100, 24))),
    Workload(
        "message passing", networks.message_passing, ((10000, 100000, 64), (50000, 300000, 8))
    ),
    Workload(
        "transposed convolution", networks.transposed_convolution, ((8, 32, 32), (2, 14, 128))
    ),
    Workload("upsampling", networks.upsampling, ((8, 64, 64, 16), (2, 28, 28, 128))),
    Workload("quantised layer", networks.quantised_layer, ((8, 1024), (500, 200))),
    Workload(
        "bf16 embedding gradient",
        networks.embedding_gradient,
        ((5000, 4000, 128), (30000, 512, 64)),
        tolerance=0.02,
    ),
    Workload("cross entropy", networks.cross_entropy, ((512, 4000), (20000, 10))),
    Workload("random numbers", probability.random_normal, ((512, 512), (300_001,))),
    Workload("dropout", probability.dropout, ((1024, 768), (30001,))),
    Workload("categorical draws", probability.categorical, ((64, 10000), (20000, 12))),
    Workload("gamma densities", probability.gamma_densities, ((200000,), (5000,))),
    Workload("probit", probability.probit, ((200000,), (5000,))),
    Workload("incomplete gamma", probability.incomplete_gamma, ((50000,), (1000,))),
    Workload("Gaussian mixture", probability.gaussian_mixture, ((5000, 16, 8), (20000, 5, 2))),
    Workload("leapfrog", probability.leapfrog, ((50, 2000, 50), (2000, 100, 5))),
    Workload("Langevin sampler", probability.langevin, ((3000, 10), (300, 1000))),
    Workload("Kalman filter", probability.kalman_filter, ((2000, 4, 2), (300, 24, 10))),
    Workload("hidden Markov model", probability.hidden_markov, ((3000, 10), (300, 100))),
    Workload("scalar loop", simulation.scalar_loop, ((200_000,), (1_000_000,))),
    Workload("stencil", simulation.stencil, ((512, 512, 20), (100, 150, 300))),
    Workload("Runge-Kutta", simulation.runge_kutta, ((3000, 12), (200, 2000))),
    Workload("complex iteration", simulation.complex_iteration, ((256, 30), (12, 3000))),
    Workload("pair forces", simulation.pair_forces, ((1000,), (150,))),
    Workload("rigid bodies", simulation.rigid_bodies, ((4096, 20), (16, 1000))),
    Workload("game of life", simulation.life, ((512, 10), (50, 300))),
    Workload("quantum circuit", simulation.quantum_circuit, ((16, 2), (8, 4))),
    Workload("Sinkhorn", simulation.sinkhorn, ((500, 10), (60, 200))),
    Workload("k-means", simulation.k_means, ((10000, 32, 32), (100000, 8, 3))),
]
