//! Batch normalisation, linear algebra, FFT and random numbers, against values worked out by hand.

use crate::programs::{assert_op, run_op};

#[test]
fn batch_norm() {
    let rest = "{epsilon = 3.0 : f32, feature_index = 1 : i64}";
    let (x, scale, offset) =
        ("[[1.0, 0.0], [3.0, 2.0]] : 2x2xf32", "[2.0, 4.0] : 2xf32", "[0.0, 1.0] : 2xf32");
    let (y, mean, variance) =
        ("[[-1.0, -1.0], [1.0, 3.0]] : 2x2xf32", "[2.0, 1.0] : 2xf32", "1.0 : 2xf32");
    assert_op("batch_norm_training", rest, &[x, scale, offset], &[y, mean, variance]);
    assert_op("batch_norm_inference", rest, &[x, scale, offset, mean, variance], &[y]);

    let gradient = "[[1.0, 2.0], [0.0, 2.0]] : 2x2xf32";
    let expected =
        ["[[0.375, 0.0], [-0.375, 0.0]] : 2x2xf32", "[-0.5, 0.0] : 2xf32", "[1.0, 4.0] : 2xf32"];
    assert_op("batch_norm_grad", rest, &[x, scale, mean, variance, gradient], &expected);
}

#[test]
fn cholesky_reads_one_triangle() {
    let a = "[[(4.0, 0.0), (2.0, 2.0)], [(99.0, 0.0), (11.0, 0.0)]] : 2x2xcomplex<f32>";
    let upper = "[[(2.0, 0.0), (1.0, 1.0)], [(0.0, 0.0), (3.0, 0.0)]] : 2x2xcomplex<f32>";
    assert_op("cholesky", "{lower = false}", &[a], &[upper]);
    let indefinite = "[[1.0, 0.0], [2.0, 1.0]] : 2x2xf32";
    assert_op("cholesky", "{lower = true}", &[indefinite], &["0x7FC00000 : 2x2xf32"]);
}

#[test]
fn qr_packs_its_reflectors_as_lapack_does() {
    let (packed, scales) = ("[[-5.0, -2.2], [0.5, 0.4]] : 2x2xf64", "[1.6, 0.0] : 2xf64");
    let target = |name| format!("{{call_target_name = \"{name}\"}}");
    assert_op(
        "custom_call",
        &target("Qr"),
        &["[[3.0, 1.0], [4.0, 2.0]] : 2x2xf64"],
        &[packed, scales],
    );
    let (product, q) =
        ("ProductOfElementaryHouseholderReflectors", "[[-0.6, -0.8], [-0.8, 0.6]] : 2x2xf64");
    assert_op("custom_call", &target(product), &[packed, scales], &[q]);
}

#[cfg(feature = "faer")]
#[test]
fn eigh_of_the_upper_triangle() {
    use num_complex::Complex64;

    let a = "[[(2.0, 0.0), (0.0, 1.0)], [(99.0, 0.0), (2.0, 0.0)]] : 2x2xcomplex<f64>";
    let rest = r#"{call_target_name = "Eigh", backend_config = "0,1,100,1e-6"}"#;
    let results = run_op("custom_call", rest, &[a], &[a, "0.0 : 2xf64"]).unwrap();
    let [vectors, eigenvalues] = [0, 1].map(|n| results[n].clone().into_tensor().unwrap());
    let (v, w) = (vectors.as_slice::<Complex64>().unwrap(), eigenvalues.as_slice::<f64>().unwrap());
    for (column, expected) in [1.0, 3.0].into_iter().enumerate() {
        let (top, bottom) = (v[column], v[2 + column]);
        assert!((w[column] - expected).abs() < 1e-12);
        assert!((2.0 * top + Complex64::I * bottom - expected * top).norm() < 1e-12);
        assert!((top.norm_sqr() + bottom.norm_sqr() - 1.0).abs() < 1e-12);
    }
}

#[test]
fn real_transforms_of_odd_length() {
    let signal = "[1.0, 2.0, 3.0] : 3xf32";
    let spectrum = "[(6.0, 0.0), (-1.5, 0.8660254)] : 2xcomplex<f32>";
    let rest =
        |kind| format!("{{fft_type = #stablehlo<fft_type {kind}>, fft_length = array<i64: 3>}}");
    assert_op("fft", &rest("RFFT"), &[signal], &[spectrum]);
    assert_op("fft", &rest("IRFFT"), &[spectrum], &[signal]);
}

/// The known answers that Random123 publishes for an all-zero key and counter.
#[test]
fn bit_generators() {
    let rest = |name| format!("{{rng_algorithm = #stablehlo<rng_algorithm {name}>}}");
    let threefry = ["[0, 1] : 2xui64", "[0x6B200159, 0x99BA4EFE] : 2xui32"];
    assert_op("rng_bit_generator", &rest("THREE_FRY"), &["0 : 2xui64"], &threefry);
    let philox =
        ["[0, 1, 0] : 3xui64", "[0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8] : 4xui32"];
    assert_op("rng_bit_generator", &rest("PHILOX"), &["0 : 3xui64"], &philox);
}

fn draw(distribution: &str, a: &str, b: &str, element: &str) -> stablehlo_cpu::Tensor {
    let rest = format!("{{rng_distribution = #stablehlo<rng_distribution {distribution}>}}");
    let (a, b) = (format!("{a} : {element}"), format!("{b} : {element}"));
    let results =
        run_op("rng", &rest, &[&a, &b, "10000 : 1xi64"], &[&format!("0 : 10000x{element}")]);
    results.unwrap().remove(0).into_tensor().unwrap()
}

#[test]
fn uniform_numbers_fill_a_half_open_range() {
    let distinct = |tensor: stablehlo_cpu::Tensor| {
        tensor.bytes().iter().map(|&byte| byte as i8).collect::<std::collections::BTreeSet<_>>()
    };
    assert_eq!(distinct(draw("UNIFORM", "-2", "2", "i8")), [-2, -1, 0, 1].into());
    // The patterns of 1, 1.25, 1.5 and 1.75.
    assert_eq!(distinct(draw("UNIFORM", "1.0", "2.0", "f8E5M2")), [0x3C, 0x3D, 0x3E, 0x3F].into());
}

#[test]
fn normal_numbers_have_the_given_moments_and_differ_between_runs() {
    let drawn = draw("NORMAL", "5.0", "2.0", "f64");
    let numbers = drawn.as_slice::<f64>().unwrap();
    let mean = numbers.iter().sum::<f64>() / 1e4;
    let variance = numbers.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / 1e4;
    // Both bounds are about ten standard errors.
    assert!((mean - 5.0).abs() < 0.2 && (variance - 4.0).abs() < 0.6, "{mean}, {variance}");
    assert_ne!(drawn, draw("NORMAL", "5.0", "2.0", "f64"));
}
