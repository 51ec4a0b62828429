//! Signed integers of seven bits a byte, lowest first, with the sign in the lowest bit.

/// Appends `value`.
#[inline]
pub fn push(bytes: &mut Vec<u8>, value: i64) {
    spell(value, |byte| bytes.push(byte));
}

/// Appends many values, faster than one by one.
#[inline]
pub fn extend(bytes: &mut Vec<u8>, values: impl Iterator<Item = i64>) {
    /// The bytes of the longest value.
    const LONGEST: u8 = 10;
    // With a length that is a byte, no store needs a check.
    let (mut batch, mut length) = ([0; 256], 0_u8);
    for value in values {
        if length > u8::MAX - LONGEST {
            bytes.extend_from_slice(&batch[..std::mem::take(&mut length).into()]);
        }
        spell(value, |byte| {
            batch[usize::from(length)] = byte;
            length += 1;
        });
    }
    bytes.extend_from_slice(&batch[..length.into()]);
}

#[inline(always)]
fn spell(value: i64, mut put: impl FnMut(u8)) {
    let mut rest = ((value << 1) ^ (value >> 63)).cast_unsigned();
    while rest >= 0x80 {
        put(rest as u8 | 0x80);
        rest >>= 7;
    }
    put(rest as u8);
}

/// Takes the next value off bytes that [`push`] wrote.
#[inline]
pub fn take(bytes: &mut std::slice::Iter<'_, u8>) -> i64 {
    let (mut folded, mut shift) = (0_u64, 0_u32);
    for &byte in bytes {
        folded |= u64::from(byte & 0x7F).wrapping_shl(shift);
        if byte < 0x80 {
            break;
        }
        shift += 7;
    }
    (folded >> 1).cast_signed() ^ -(folded & 1).cast_signed()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_read_back_and_small_ones_take_a_byte() {
        let values = [0, -1, 63, -64, 64, 1 << 40, i64::MAX, i64::MIN];
        let mut bytes = Vec::new();
        values.iter().for_each(|&value| push(&mut bytes, value));
        assert_eq!(bytes[..6], [0, 1, 126, 127, 0x80, 1]);
        let mut rest = bytes.iter();
        assert_eq!(values.map(|_| take(&mut rest)), values);
        assert_eq!(rest.len(), 0);
        let mut many = Vec::new();
        extend(&mut many, values.repeat(100).into_iter());
        assert_eq!(many, bytes.repeat(100));
    }
}
