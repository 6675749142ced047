//! The numbers and names that the format assigns.

use crate::element_type::ElementType;
use crate::version::Version;

pub const MAGIC: &[u8] = b"ML\xEFR";
/// What precedes the StableHLO version in the producer string.
pub const PRODUCER_PREFIX: &str = "StableHLO_v";
/// Stands for a dynamic dimension or an absent bound.
pub const DYNAMIC: i64 = i64::MIN;

macro_rules! code_groups {
    ($($(#[$doc:meta])* $group:ident: $ty:ty { $($name:ident = $code:expr),* $(,)? })*) => {$(
        $(#[$doc])*
        pub mod $group {
            $(pub const $name: $ty = $code;)*
        }
    )*};
}

code_groups! {
    /// The version of the container that introduced each feature.
    format: u64 {
        DIALECT_VERSIONS = 1, REGION_SECTIONS = 2, USE_LISTS = 3, OPTIONAL_ARGUMENT_LOCATIONS = 4,
        PROPERTIES = 5, NEWEST = 6,
    }
    section: u8 {
        STRINGS = 0, DIALECTS = 1, ENTRIES = 2, ENTRY_SIZES = 3, IR = 4, DIALECT_VERSION = 7, PROPERTIES = 8,
    }
    /// The bits that say which parts an encoded op has.
    op_part: u8 {
        ATTRIBUTES = 1, RESULTS = 2, OPERANDS = 4, SUCCESSORS = 8, REGIONS = 0x10, USE_LISTS = 0x20, PROPERTIES = 0x40,
    }
    dialect: &str { BUILTIN = "builtin", SDY = "sdy", STABLEHLO = "stablehlo", VHLO = "vhlo" }
    /// Ops that give a program its structure and have no row in the op table.
    structure: &str {
        MODULE = "builtin.module", CAST = "builtin.unrealized_conversion_cast", FUNCTION = "vhlo.func_v1",
        RETURN = "vhlo.return_v1", MESH = "sdy.mesh", SDY_RETURN = "sdy.return", UNVERSIONED_FUNCTION = "func.func",
    }
    builtin_attribute: u64 {
        ARRAY = 0, DICTIONARY = 1, STRING = 2, TYPED_STRING = 3, SYMBOL = 4, TYPE = 6, UNIT = 7, INTEGER = 8, FLOAT = 9,
        CALL_SITE = 10, POSITION = 11, FUSED = 12, FUSED_WITH_METADATA = 13, NAMED = 14, UNKNOWN_LOCATION = 15,
        DENSE_ARRAY = 17, TENSOR = 18, RANGE = 22,
    }
    builtin_type: u64 {
        INTEGER = 0, INDEX = 1, FUNCTION = 2, COMPLEX = 9, NONE = 12, TENSOR = 13, ENCODED_TENSOR = 14, TUPLE = 15,
        UNRANKED_TENSOR = 18, TF32 = 21,
    }
    stablehlo_attribute: u64 {
        CHANNEL = 1, DIRECTION = 2, COMPARISON = 3, CONVOLUTION = 4, DOT = 5, FFT = 6, GATHER = 7, PRECISION = 8,
        GENERATOR = 9, DISTRIBUTION = 10, SCATTER = 11, TRANSPOSE = 12, BOUNDS = 13, ALIAS = 14, ALGORITHM = 15,
        ACCURACY_MODE = 16, ACCURACY = 17, MESH_AXES = 18, SUB_AXIS = 19, AXIS = 20, MESH_AXIS = 21, MESH = 22,
    }
    stablehlo_type: u64 { TOKEN = 0, FUTURE = 1 }
    /// The codes of enums are with the enums.
    vhlo_attribute: u64 {
        ARRAY = 1, BOOL = 2, DICTIONARY = 6, FLOAT = 8, INTEGER = 9, ALIAS = 10, STRING = 14, TENSOR = 15, TYPE = 17,
        BOUNDS = 18, ACCURACY = 20, SUB_AXIS = 21, AXIS = 22, MESH_AXES = 23, MESH_AXIS = 24, MESH = 25,
    }
    vhlo_type: u64 {
        COMPLEX = 1, FUNCTION = 8, INDEX = 9, TENSOR = 20, BOUNDED_TENSOR = 21, TOKEN = 22, TUPLE = 23, QUANTIZED = 24,
        UNRANKED_TENSOR = 25, QUANTIZED_PER_AXIS = 30, NONE = 33, TF32 = 34, BUFFER = 41, FUTURE = 42,
    }
    sdy_attribute: u64 {
        MANUAL_AXES = 0, MESH_AXIS = 1, MESH = 2, SUB_AXIS = 3, AXIS = 4, DIM = 5, SHARDING = 6, PER_VALUE = 7,
        DIM_MAPPING = 8, TENSOR_MAPPING = 9, RULE = 10, AXIS_LIST = 11, AXIS_LISTS = 12, MOVE = 13, MOVES = 14,
        UNREDUCED_SHARDING = 15, UNREDUCED_PER_VALUE = 16, REDUCTION_SHARDING = 17,
    }
}

/// The properties of a VHLO function, in the order in which they are stored.
pub const FUNCTION_PROPERTIES: [&str; 5] =
    ["arg_attrs", "function_type", "res_attrs", "sym_name", "sym_visibility"];
/// The attribute of an opaque VHLO op that lists its properties, whose names are not stored.
pub const OPAQUE_PROPERTIES: &str = "vhlo.properties";

/// The VHLO code of each real element type, and the version that introduced it.
pub const VHLO_ELEMENTS: &[(ElementType, u64, Version)] = {
    use ElementType::*;
    const ALWAYS: Version = Version::MINIMUM;
    &[
        (Bool, 0, ALWAYS),
        (BF16, 2, ALWAYS),
        (F16, 3, ALWAYS),
        (F32, 4, ALWAYS),
        (F64, 5, ALWAYS),
        (F8E4M3FN, 6, ALWAYS),
        (F8E5M2, 7, ALWAYS),
        (I4, 10, ALWAYS),
        (I8, 11, ALWAYS),
        (I16, 12, ALWAYS),
        (I32, 13, ALWAYS),
        (I64, 14, ALWAYS),
        (U4, 15, ALWAYS),
        (U8, 16, ALWAYS),
        (U16, 17, ALWAYS),
        (U32, 18, ALWAYS),
        (U64, 19, ALWAYS),
        (F8E4M3FNUZ, 27, Version::new(0, 10, 0)),
        (F8E5M2FNUZ, 28, Version::new(0, 10, 0)),
        (F8E4M3B11FNUZ, 29, Version::new(0, 11, 0)),
        (I2, 31, Version::new(1, 2, 0)),
        (U2, 32, Version::new(1, 2, 0)),
        (F8E4M3, 35, Version::new(1, 7, 0)),
        (F8E3M4, 36, Version::new(1, 7, 0)),
        (F4E2M1FN, 37, Version::new(1, 8, 0)),
        (F6E2M3FN, 38, Version::new(1, 8, 0)),
        (F6E3M2FN, 39, Version::new(1, 8, 0)),
        (F8E8M0FNU, 40, Version::new(1, 8, 0)),
    ]
};

/// The builtin code of each float type. Older MLIR spells those below 16 bits as text.
pub const BUILTIN_FLOATS: &[(ElementType, u64)] = {
    use ElementType::*;
    &[
        (BF16, 3),
        (F16, 4),
        (F32, 5),
        (F64, 6),
        (F8E5M2, 22),
        (F8E4M3, 23),
        (F8E4M3FN, 24),
        (F8E5M2FNUZ, 25),
        (F8E4M3FNUZ, 26),
        (F8E4M3B11FNUZ, 27),
        (F8E3M4, 28),
        (F4E2M1FN, 29),
        (F6E2M3FN, 30),
        (F6E3M2FN, 31),
        (F8E8M0FNU, 32),
    ]
};

/// The low bits of a builtin integer type that mark it as unsigned.
pub const UNSIGNED: u64 = 2;
