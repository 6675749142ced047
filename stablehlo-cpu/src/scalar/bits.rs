//! One element of any type, as its bits.

/// The bytes of one element of any type, in the low end.
pub(crate) type Bits = u128;

pub(crate) fn sign_extend(bits: u64, width: u32) -> i64 {
    (bits as i64) << (64 - width) >> (64 - width)
}

#[inline]
pub(crate) fn read_bits(bytes: &[u8], width: usize, index: usize) -> Bits {
    match width {
        1 => bytes[index].into(),
        2 => u16::from_le_bytes(bytes.as_chunks().0[index]).into(),
        4 => u32::from_le_bytes(bytes.as_chunks().0[index]).into(),
        8 => u64::from_le_bytes(bytes.as_chunks().0[index]).into(),
        _ => u128::from_le_bytes(bytes.as_chunks().0[index]),
    }
}

#[inline]
pub(crate) fn write_bits(bytes: &mut [u8], width: usize, index: usize, bits: Bits) {
    match width {
        1 => bytes[index] = bits as u8,
        2 => bytes.as_chunks_mut().0[index] = (bits as u16).to_le_bytes(),
        4 => bytes.as_chunks_mut().0[index] = (bits as u32).to_le_bytes(),
        8 => bytes.as_chunks_mut().0[index] = (bits as u64).to_le_bytes(),
        _ => bytes.as_chunks_mut().0[index] = bits.to_le_bytes(),
    }
}
