//! The usual form of ops, `name %a, %b, keyword = value : types`, for the parser and the printer.

use crate::op::OpInfo;

/// How the value after a keyword is written.
#[derive(Clone, Copy)]
pub(super) enum Spelling {
    /// An attribute without its type: `1`, `[1, 2]`, `true`, `"text"`.
    Plain,
    /// The bare name of a case of this enum.
    Case(&'static str),
    /// `[DEFAULT, HIGH]`.
    Precisions,
    /// `[0] x [1]`, for the `lhs_` and `rhs_` variants of the attribute.
    DimensionPair,
    /// `<field = value, ...>`.
    Algorithm,
    /// `e5m10`.
    FloatFormat,
}

/// `keyword = value`, which sets an attribute.
pub(super) struct Clause {
    pub keyword: &'static str,
    pub attribute: &'static str,
    pub spelling: Spelling,
}

const fn spelled(keyword: &'static str, attribute: &'static str, spelling: Spelling) -> Clause {
    Clause { keyword, attribute, spelling }
}

const fn plain(keyword: &'static str, attribute: &'static str) -> Clause {
    spelled(keyword, attribute, Spelling::Plain)
}

const fn named(keyword: &'static str) -> Clause {
    plain(keyword, keyword)
}

const PRECISION: Clause = spelled("precision", "precision_config", Spelling::Precisions);

/// The clauses of each op whose usual form is its operands and then those.
const CLAUSES: &[(&str, &[Clause])] = &[
    ("check.expect_almost_eq", &[named("tolerance")]),
    ("check.expect_almost_eq_const", &[named("tolerance")]),
    ("check.expect_close", &[named("max_ulp_difference"), named("min_ulp_difference")]),
    ("check.expect_serialized_eq", &[named("probe_id"), plain("iter", "iteration")]),
    ("chlo.top_k", &[named("k"), named("is_stable")]),
    ("interpreter.probe", &[named("probe_id")]),
    ("stablehlo.after_all", &[]),
    ("stablehlo.bitcast_convert", &[]),
    ("stablehlo.broadcast", &[plain("sizes", "broadcast_sizes")]),
    ("stablehlo.broadcast_in_dim", &[plain("dims", "broadcast_dimensions")]),
    ("stablehlo.cholesky", &[named("lower")]),
    ("stablehlo.clamp", &[]),
    ("stablehlo.concatenate", &[plain("dim", "dimension")]),
    ("stablehlo.convert", &[]),
    ("stablehlo.create_token", &[]),
    ("stablehlo.dot", &[PRECISION]),
    (
        "stablehlo.dot_general",
        &[
            spelled("batching_dims", "batching_dimensions", Spelling::DimensionPair),
            spelled("contracting_dims", "contracting_dimensions", Spelling::DimensionPair),
            PRECISION,
            spelled("algorithm", "algorithm", Spelling::Algorithm),
        ],
    ),
    ("stablehlo.dynamic_broadcast_in_dim", &[plain("dims", "broadcast_dimensions")]),
    ("stablehlo.dynamic_iota", &[plain("dim", "iota_dimension")]),
    ("stablehlo.dynamic_pad", &[]),
    ("stablehlo.dynamic_reshape", &[]),
    ("stablehlo.dynamic_slice", &[plain("sizes", "slice_sizes")]),
    ("stablehlo.dynamic_update_slice", &[]),
    ("stablehlo.einsum", &[plain("config", "einsum_config")]),
    (
        "stablehlo.fft",
        &[spelled("type", "fft_type", Spelling::Case("fft_type")), plain("length", "fft_length")],
    ),
    ("stablehlo.fma", &[]),
    ("stablehlo.get_dimension_size", &[plain("dim", "dimension")]),
    ("stablehlo.iota", &[plain("dim", "iota_dimension")]),
    (
        "stablehlo.pad",
        &[
            plain("low", "edge_padding_low"),
            plain("high", "edge_padding_high"),
            plain("interior", "interior_padding"),
        ],
    ),
    ("stablehlo.partition_id", &[]),
    ("stablehlo.real_dynamic_slice", &[]),
    ("stablehlo.reduce_precision", &[spelled("format", "", Spelling::FloatFormat)]),
    ("stablehlo.replica_id", &[]),
    ("stablehlo.reshape", &[]),
    ("stablehlo.reverse", &[plain("dims", "dimensions")]),
    (
        "stablehlo.rng",
        &[spelled("distribution", "rng_distribution", Spelling::Case("rng_distribution"))],
    ),
    (
        "stablehlo.rng_bit_generator",
        &[spelled("algorithm", "rng_algorithm", Spelling::Case("rng_algorithm"))],
    ),
    ("stablehlo.select", &[]),
    ("stablehlo.set_dimension_size", &[plain("dim", "dimension")]),
    ("stablehlo.transpose", &[plain("dims", "permutation")]),
    ("stablehlo.tuple", &[]),
    ("stablehlo.unary_einsum", &[plain("config", "einsum_config")]),
    ("stablehlo.uniform_dequantize", &[]),
    ("stablehlo.uniform_quantize", &[]),
];

/// The clauses of an op, if it is listed as having that form. Unary and binary ops have it too.
pub(super) fn clauses(name: &str) -> Option<&'static [Clause]> {
    let row = CLAUSES.binary_search_by_key(&name, |(name, _)| name).ok()?;
    Some(CLAUSES[row].1)
}

/// Whether the parser knows the usual form of an op with this name.
pub(super) fn is_known(name: &str) -> bool {
    OpInfo::find(name).is_some()
        || ["chlo.", "check.", "interpreter."].iter().any(|dialect| name.starts_with(dialect))
}

/// The fields of `#stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>` for one tensor.
pub(super) struct ConvolutionLayout {
    /// The two dimensions that have a letter.
    pub lettered: [(&'static str, &'static str); 2],
    pub spatial: &'static str,
    /// What is written before the list.
    pub prefix: &'static str,
}

pub(super) const CONVOLUTION_LAYOUTS: [ConvolutionLayout; 3] = [
    ConvolutionLayout {
        lettered: [("b", "input_batch_dimension"), ("f", "input_feature_dimension")],
        spatial: "input_spatial_dimensions",
        prefix: "",
    },
    ConvolutionLayout {
        lettered: [
            ("i", "kernel_input_feature_dimension"),
            ("o", "kernel_output_feature_dimension"),
        ],
        spatial: "kernel_spatial_dimensions",
        prefix: "x",
    },
    ConvolutionLayout {
        lettered: [("b", "output_batch_dimension"), ("f", "output_feature_dimension")],
        spatial: "output_spatial_dimensions",
        prefix: "->",
    },
];

/// Whether a byte can be part of a bare identifier.
pub(super) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clauses_are_sorted_and_name_known_ops() {
        assert!(CLAUSES.is_sorted_by_key(|(name, _)| name));
        assert!(CLAUSES.iter().all(|(name, _)| is_known(name)));
    }
}
