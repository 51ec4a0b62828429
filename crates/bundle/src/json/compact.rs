//! The fast paths: unsigned integers with no white space between them.
//!
//! Each function returns what it read and how many bytes that took, or `None` for anything but the
//! plainest form. `None` is no verdict: the caller then reads the same bytes the general way.

const EACH_BYTE: u64 = 0x0101_0101_0101_0101;

/// The most digits that are read here. 16 fit two words, and any clock.
const MOST_DIGITS: usize = 16;

/// The leading digits of eight bytes: their value and their count.
#[inline(always)]
fn leading_digits(bytes: [u8; 8]) -> (u64, usize) {
    let digits = u64::from_le_bytes(bytes) ^ (EACH_BYTE * u64::from(b'0'));
    // A byte above 9 gains its top bit. A carry only spoils bytes after the first such one.
    let others = (digits.wrapping_add(EACH_BYTE * 0x76) | digits) & (EACH_BYTE * 0x80);
    let count = others.trailing_zeros() / 8;
    let digits = digits.unbounded_shl(64 - 8 * count);
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32, count as usize)
}

/// The digits at the start of `bytes`. The caller must check what follows them.
#[inline(always)]
fn integer(bytes: &[u8; MOST_DIGITS]) -> Option<(i64, usize)> {
    const POWERS: [u64; 9] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
    let digit = |place: usize| i64::from(bytes[place].wrapping_sub(b'0'));
    if digit(0) > 9 {
        return None;
    }
    // Loops make the lengths of short numbers predictable, so branching on them beats counting.
    if digit(1) > 9 {
        return Some((digit(0), 1));
    }
    if digit(0) == 0 {
        return None;
    }
    if digit(2) > 9 {
        return Some((digit(0) * 10 + digit(1), 2));
    }
    if digit(3) > 9 {
        return Some((digit(0) * 100 + digit(1) * 10 + digit(2), 3));
    }
    let (high, count) = leading_digits(*bytes.first_chunk()?);
    if count < 8 || digit(8) > 9 {
        return Some((high.cast_signed(), count));
    }
    let (low, more) = leading_digits(*bytes.last_chunk()?);
    Some(((high * POWERS[more] + low).cast_signed(), count + more))
}

/// An integer that is followed by the end of a JSON value.
#[inline]
pub fn whole_integer(bytes: &[u8]) -> Option<(i64, usize)> {
    integer(bytes.first_chunk()?).filter(|&(_, length)| {
        matches!(bytes.get(length), Some(b',' | b']' | b'}' | b' ' | b'\n' | b'\r' | b'\t'))
    })
}

/// A list of exactly `N` integers.
#[inline(always)]
pub fn row<const N: usize>(bytes: &[u8]) -> Option<([i64; N], usize)> {
    // One check of the length up front lets the compiler drop those for each number.
    let bytes = bytes.get(..1 + N * (MOST_DIGITS + 1))?;
    if bytes[0] != b'[' {
        return None;
    }
    let mut row = [0; N];
    let mut at = 1;
    for (column, cell) in row.iter_mut().enumerate() {
        let (value, length) = integer(bytes.get(at..)?.first_chunk()?)?;
        at += length;
        if *bytes.get(at)? != if column + 1 == N { b']' } else { b',' } {
            return None;
        }
        at += 1;
        *cell = value;
    }
    Some((row, at))
}

/// The length of a list of integers, whose values are not needed.
pub fn count_integers(bytes: &[u8]) -> Option<(u64, usize)> {
    // Short enough to count commas in a byte, which lets the compiler use its widest vectors.
    const BLOCK: usize = 224;
    if *bytes.first()? != b'[' || !bytes.get(1)?.is_ascii_digit() {
        return None;
    }
    let mut commas = 0;
    let mut at = 1;
    while let Some(block) = bytes[at - 1..].first_chunk::<{ BLOCK + 2 }>() {
        let (mut flawed, mut count) = (0, 0_u8);
        for ((&before, &byte), &after) in block.iter().zip(&block[1..]).zip(&block[2..]) {
            flawed |= u8::from(breaks_list(before, byte, after));
            count += u8::from(byte == b',');
        }
        if flawed != 0 {
            break;
        }
        commas += u64::from(count);
        at += BLOCK;
    }
    while !breaks_list(bytes[at - 1], *bytes.get(at)?, bytes.get(at + 1).copied().unwrap_or(0)) {
        commas += u64::from(bytes[at] == b',');
        at += 1;
    }
    (bytes[at] == b']').then_some((commas + 1, at + 1))
}

/// Whether `byte`, between those neighbours, cannot be part of a compact list of integers.
#[inline(always)]
fn breaks_list(before: u8, byte: u8, after: u8) -> bool {
    let is_digit = |byte: u8| byte.wrapping_sub(b'0') < 10;
    let separates = (byte == b',') & is_digit(after);
    let leading_zero = (byte == b'0') & !is_digit(before) & is_digit(after);
    !(separates | is_digit(byte)) | leading_zero
}
