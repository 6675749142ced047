//! The bit patterns of the floating-point types narrower than `f32`.

use crate::element_type::ElementType;

/// Which bit patterns of a format are not ordinary numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Specials {
    /// The largest exponent holds the infinities and NaNs.
    Ieee,
    /// No infinity; the largest magnitude is NaN.
    LargestIsNan,
    /// No infinity; the pattern of negative zero is NaN.
    NegativeZeroIsNan,
    /// No infinity and no NaN.
    None,
    /// Only positive powers of two; the largest pattern is NaN.
    PowersOfTwo,
}

/// Converts between `f64` and a floating-point type of at most 16 bits, as `ml_dtypes` does.
///
/// ```
/// use stablehlo_ir::{ElementType, NarrowFloat};
///
/// let format = NarrowFloat::of(ElementType::F8E4M3FN).unwrap();
/// assert_eq!(format.decode(format.encode(300.0)), 288.0);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NarrowFloat {
    exponent_bits: u32,
    mantissa_bits: u32,
    bias: i32,
    specials: Specials,
}

impl NarrowFloat {
    /// The format of `element`, if that is a floating-point type of at most 16 bits.
    pub const fn of(element: ElementType) -> Option<Self> {
        let (exponent_bits, mantissa_bits, bias, specials) = match element {
            ElementType::F4E2M1FN => (2, 1, 1, Specials::None),
            ElementType::F6E2M3FN => (2, 3, 1, Specials::None),
            ElementType::F6E3M2FN => (3, 2, 3, Specials::None),
            ElementType::F8E3M4 => (3, 4, 3, Specials::Ieee),
            ElementType::F8E4M3 => (4, 3, 7, Specials::Ieee),
            ElementType::F8E4M3B11FNUZ => (4, 3, 11, Specials::NegativeZeroIsNan),
            ElementType::F8E4M3FN => (4, 3, 7, Specials::LargestIsNan),
            ElementType::F8E4M3FNUZ => (4, 3, 8, Specials::NegativeZeroIsNan),
            ElementType::F8E5M2 => (5, 2, 15, Specials::Ieee),
            ElementType::F8E5M2FNUZ => (5, 2, 16, Specials::NegativeZeroIsNan),
            ElementType::F8E8M0FNU => (8, 0, 127, Specials::PowersOfTwo),
            ElementType::BF16 => (8, 7, 127, Specials::Ieee),
            ElementType::F16 => (5, 10, 15, Specials::Ieee),
            _ => return None,
        };
        Some(Self { exponent_bits, mantissa_bits, bias, specials })
    }

    /// The width of the exponent field.
    pub const fn exponent_bits(self) -> u32 {
        self.exponent_bits
    }

    /// The width of the mantissa field, without the implied leading bit.
    pub const fn mantissa_bits(self) -> u32 {
        self.mantissa_bits
    }

    /// The value of a bit pattern, which is always exact.
    pub fn decode(self, bits: u16) -> f64 {
        if self.specials == Specials::PowersOfTwo {
            return if bits >= 0xFF { f64::NAN } else { power_of_two(i32::from(bits) - self.bias) };
        }
        let negative = bits & self.sign_bit() != 0;
        let code = bits & (self.sign_bit() - 1);
        let magnitude = if self.specials == Specials::NegativeZeroIsNan && negative && code == 0 {
            f64::NAN
        } else if code > self.largest_finite() {
            let infinite = self.specials == Specials::Ieee && code == self.largest_finite() + 1;
            if infinite { f64::INFINITY } else { f64::NAN }
        } else {
            // Subnormals share the scale of exponent 1 and lack the leading bit.
            let exponent = (code >> self.mantissa_bits).max(1);
            let significand = code - ((exponent - 1) << self.mantissa_bits);
            let scale = i32::from(exponent) - self.bias - self.mantissa_bits as i32;
            f64::from(significand) * power_of_two(scale)
        };
        if negative { -magnitude } else { magnitude }
    }

    /// The bit pattern nearest to `value`, ties to even.
    ///
    /// A value too large becomes infinity, or NaN in a format with no infinity, or the largest
    /// number in a format with neither.
    pub fn encode(self, value: f64) -> u16 {
        if self.specials == Specials::PowersOfTwo {
            return if value > 0.0 { self.round(value).saturating_sub(1).min(0xFF) } else { 0xFF }
                as u16;
        }
        let sign = if value.is_sign_negative() { self.sign_bit() } else { 0 };
        let largest = self.largest_finite();
        if value.is_nan() {
            return match self.specials {
                Specials::Ieee => sign | (largest + 1) | (1 << (self.mantissa_bits - 1)),
                Specials::NegativeZeroIsNan => self.sign_bit(),
                Specials::None => sign ^ self.sign_bit(),
                _ => sign | (largest + 1),
            };
        }
        let code = self.round(value.abs()).min(u32::from(largest) + 1) as u16;
        match self.specials {
            Specials::NegativeZeroIsNan if code == 0 || code > largest => code,
            Specials::None => sign | code.min(largest),
            _ => sign | code,
        }
    }

    /// The position of the nearest magnitude among all of the format's, were there no largest.
    fn round(self, magnitude: f64) -> u32 {
        const TO_INTEGER: f64 = (1u64 << 52) as f64;
        let smallest = i32::from(self.specials != Specials::PowersOfTwo) - self.bias;
        let exponent = ((magnitude.to_bits() >> 52) as i32 - 1023).max(smallest);
        if exponent > 2 * self.bias + 2 {
            return u32::MAX;
        }
        let scaled = magnitude * power_of_two(self.mantissa_bits as i32 - exponent);
        let significand = (scaled + TO_INTEGER - TO_INTEGER) as u32;
        (((exponent - smallest) as u32) << self.mantissa_bits) + significand
    }

    fn sign_bit(self) -> u16 {
        1 << (self.exponent_bits + self.mantissa_bits)
    }

    fn largest_finite(self) -> u16 {
        let reserved = match self.specials {
            Specials::Ieee => 1 << self.mantissa_bits,
            Specials::LargestIsNan | Specials::PowersOfTwo => 1,
            Specials::NegativeZeroIsNan | Specials::None => 0,
        };
        self.sign_bit() - 1 - reserved
    }
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn formats() -> impl Iterator<Item = (ElementType, NarrowFloat)> {
        ElementType::ALL.iter().filter_map(|&element| Some((element, NarrowFloat::of(element)?)))
    }

    #[test]
    fn every_number_survives_a_round_trip() {
        for (element, format) in formats() {
            for bits in (0..1u32 << element.bit_width()).map(|bits| bits as u16) {
                let value = format.decode(bits);
                let again = format.encode(value);
                assert!(again == bits || value.is_nan() && format.decode(again).is_nan());
            }
        }
    }

    #[test]
    fn rounds_to_even_and_overflows_by_format() {
        let cases = [
            (ElementType::F16, 65519.0, 65504.0),
            (ElementType::F16, 65520.0, f64::INFINITY),
            (ElementType::BF16, 257.0, 256.0),
            (ElementType::BF16, 259.0, 260.0),
            (ElementType::F8E4M3FN, 464.0, 448.0),
            (ElementType::F8E4M3FN, 465.0, f64::NAN),
            (ElementType::F8E5M2FNUZ, -1e-30, 0.0),
            (ElementType::F8E5M2FNUZ, -1e30, f64::NAN),
            (ElementType::F4E2M1FN, f64::NEG_INFINITY, -6.0),
            (ElementType::F8E8M0FNU, 3.0, 4.0),
            (ElementType::F8E8M0FNU, 0.0, f64::NAN),
        ];
        for (element, value, expected) in cases {
            let format = NarrowFloat::of(element).unwrap();
            let rounded = format.decode(format.encode(value));
            assert_eq!(format!("{rounded:?}"), format!("{expected:?}"), "{value} as {element}");
        }
    }
}
