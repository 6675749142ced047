//! The scalar types that a tensor can hold.

use std::fmt;

/// The family that an [`ElementType`] belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ElementKind {
    /// True or false.
    Bool,
    /// A two's complement integer.
    Signed,
    /// An integer without a sign.
    Unsigned,
    /// A real floating-point number.
    Float,
    /// A pair of floating-point numbers, real part first.
    Complex,
}

macro_rules! element_types {
    ($($variant:ident $name:literal $kind:ident $bits:literal,)*) => {
        /// The scalar type of a tensor.
        ///
        /// In memory an element is little-endian and takes [`byte_width`](Self::byte_width)
        /// bytes. A type narrower than a byte sits in the low bits of its own byte, with the
        /// other bits zero.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum ElementType {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        impl ElementType {
            /// Every element type.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The name in StableHLO text.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// The family of the type.
            pub const fn kind(self) -> ElementKind {
                match self { $(Self::$variant => ElementKind::$kind,)* }
            }

            /// The number of bits that carry the value.
            pub const fn bit_width(self) -> usize {
                match self { $(Self::$variant => $bits,)* }
            }
        }
    };
}

element_types! {
    Bool "i1" Bool 1,
    I2 "i2" Signed 2,
    I4 "i4" Signed 4,
    I8 "i8" Signed 8,
    I16 "i16" Signed 16,
    I32 "i32" Signed 32,
    I64 "i64" Signed 64,
    U2 "ui2" Unsigned 2,
    U4 "ui4" Unsigned 4,
    U8 "ui8" Unsigned 8,
    U16 "ui16" Unsigned 16,
    U32 "ui32" Unsigned 32,
    U64 "ui64" Unsigned 64,
    F4E2M1FN "f4E2M1FN" Float 4,
    F6E2M3FN "f6E2M3FN" Float 6,
    F6E3M2FN "f6E3M2FN" Float 6,
    F8E3M4 "f8E3M4" Float 8,
    F8E4M3 "f8E4M3" Float 8,
    F8E4M3B11FNUZ "f8E4M3B11FNUZ" Float 8,
    F8E4M3FN "f8E4M3FN" Float 8,
    F8E4M3FNUZ "f8E4M3FNUZ" Float 8,
    F8E5M2 "f8E5M2" Float 8,
    F8E5M2FNUZ "f8E5M2FNUZ" Float 8,
    F8E8M0FNU "f8E8M0FNU" Float 8,
    BF16 "bf16" Float 16,
    F16 "f16" Float 16,
    F32 "f32" Float 32,
    F64 "f64" Float 64,
    C64 "complex<f32>" Complex 64,
    C128 "complex<f64>" Complex 128,
}

impl ElementType {
    /// The bytes that one element takes in memory.
    pub const fn byte_width(self) -> usize {
        self.bit_width().div_ceil(8)
    }

    /// The type of each part of a complex type; any other type itself.
    pub const fn real(self) -> Self {
        match self {
            Self::C64 => Self::F32,
            Self::C128 => Self::F64,
            _ => self,
        }
    }

    /// The type with this name in StableHLO text.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|element| element.name() == name)
    }
}

impl fmt::Display for ElementType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
