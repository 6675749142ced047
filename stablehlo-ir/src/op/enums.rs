//! The enums that attributes of ops range over.

use std::fmt;

use crate::attribute::Attribute;
use crate::enum_case::EnumCase;

impl EnumCase {
    /// The case written `#stablehlo<kind NAME>`.
    pub fn new(kind: &str, name: &str) -> Option<Self> {
        Self::all().find(|case| case.kind == kind && case.name == name)
    }

    pub(crate) fn all() -> impl Iterator<Item = Self> {
        CASES.iter().copied()
    }
}

/// An enum that a generic attribute holds as an [`EnumCase`].
pub(crate) trait AttributeEnum: Copy + Into<Attribute> {
    /// What [`from_case`](Self::from_case) accepts, for error messages.
    const EXPECTED: &str;

    fn from_case(case: EnumCase) -> Option<Self>;
}

macro_rules! enums {
    ($(
        $(#[$doc:meta])* $enum:ident $kind:literal $code:literal {
            $($(#[$case_doc:meta])* $case:ident $name:literal $number:literal,)*
        }
    )*) => {
        const CASES: &[EnumCase] = &[
            $($(EnumCase { kind: $kind, name: $name, number: $number, vhlo_code: $code },)*)*
        ];

        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
            #[non_exhaustive]
            pub enum $enum {
                $($(#[$case_doc])* $case = $number,)*
            }

            impl $enum {
                /// Every case.
                pub const ALL: &[Self] = &[$(Self::$case,)*];

                /// The name in StableHLO text.
                pub const fn name(self) -> &'static str {
                    match self { $(Self::$case => $name,)* }
                }

                /// The case with this name in StableHLO text.
                pub fn from_name(name: &str) -> Option<Self> {
                    Self::ALL.iter().copied().find(|case| case.name() == name)
                }
            }

            impl fmt::Display for $enum {
                fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                    f.write_str(self.name())
                }
            }

            impl From<$enum> for Attribute {
                fn from(case: $enum) -> Self {
                    Self::Enum(EnumCase { kind: $kind, name: case.name(), number: case as u64, vhlo_code: $code })
                }
            }

            impl AttributeEnum for $enum {
                const EXPECTED: &str = concat!("a case of ", $kind);

                fn from_case(case: EnumCase) -> Option<Self> {
                    Self::from_name(case.name).filter(|_| case.kind == $kind)
                }
            }
        )*
    };
}

enums! {
    /// The relation that `compare` tests.
    ComparisonDirection "comparison_direction" 3 {
        /// Equal.
        #[default] Eq "EQ" 0,
        /// Not equal.
        Ne "NE" 1,
        /// Greater or equal.
        Ge "GE" 2,
        /// Greater.
        Gt "GT" 3,
        /// Less or equal.
        Le "LE" 4,
        /// Less.
        Lt "LT" 5,
    }
    /// The order that `compare` uses.
    ComparisonType "comparison_type" 4 {
        /// The usual one for the element type.
        #[default] NoType "NOTYPE" 0,
        /// IEEE 754 comparison, in which NaN is unordered.
        Float "FLOAT" 1,
        /// IEEE 754 total order.
        TotalOrder "TOTALORDER" 2,
        /// Signed integers.
        Signed "SIGNED" 3,
        /// Unsigned integers and booleans.
        Unsigned "UNSIGNED" 4,
    }
    /// The calling convention of a custom call.
    ApiVersion "api_version" 5 {
        /// None is stated.
        Unspecified "API_VERSION_UNSPECIFIED" 0,
        /// XLA's first convention.
        #[default] Original "API_VERSION_ORIGINAL" 1,
        /// The first convention with a status argument.
        StatusReturning "API_VERSION_STATUS_RETURNING" 2,
        /// The same, alike on all platforms.
        StatusReturningUnified "API_VERSION_STATUS_RETURNING_UNIFIED" 3,
        /// XLA's typed foreign function interface.
        TypedFfi "API_VERSION_TYPED_FFI" 4,
    }
    /// The transform that `fft` computes.
    FftType "fft_type" 7 {
        /// Forward, complex to complex.
        #[default] Fft "FFT" 0,
        /// Inverse, complex to complex.
        Ifft "IFFT" 1,
        /// Forward, real to complex.
        Rfft "RFFT" 2,
        /// Inverse, complex to real.
        Irfft "IRFFT" 3,
    }
    /// How precisely a product must treat an operand.
    Precision "precision" 11 {
        /// Fastest.
        #[default] Default "DEFAULT" 0,
        /// Slower and more precise.
        High "HIGH" 1,
        /// Most precise.
        Highest "HIGHEST" 2,
    }
    /// The generator of `rng_bit_generator`.
    RngAlgorithm "rng_algorithm" 12 {
        /// The backend's choice.
        #[default] Default "DEFAULT" 0,
        /// Threefry.
        ThreeFry "THREE_FRY" 1,
        /// Philox.
        Philox "PHILOX" 2,
    }
    /// The distribution that `rng` draws from.
    RngDistribution "rng_distribution" 13 {
        /// Uniform between the two operands.
        #[default] Uniform "UNIFORM" 1,
        /// Normal, with the operands as mean and standard deviation.
        Normal "NORMAL" 2,
    }
    /// What `triangular_solve` does to its matrix first.
    TransposeKind "transpose" 16 {
        /// Not valid in a program.
        Invalid "TRANSPOSE_INVALID" 0,
        /// Nothing.
        #[default] NoTranspose "NO_TRANSPOSE" 1,
        /// Transposes it.
        Transpose "TRANSPOSE" 2,
        /// Transposes and conjugates it.
        Adjoint "ADJOINT" 3,
    }
    /// The `mode` of a `result_accuracy` attribute.
    ResultAccuracyMode "result_accuracy_mode" 19 {
        /// The backend's choice.
        #[default] Default "DEFAULT" 0,
        /// The most accurate implementation.
        Highest "HIGHEST" 1,
        /// Within the stated tolerances.
        Tolerance "TOLERANCE" 2,
    }
}
