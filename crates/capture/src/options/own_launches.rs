//! The launches that are chosen for one kernel alone: `SYMBOL@LAUNCHES[/grid=XxYxZ][/code=HEX]`.

use std::fmt;
use std::str::FromStr;

use att_model::{CodeObject, Kernel, Launch, names, parse_integer};

use super::Ranges;

/// A longer symbol is written as `#` and its hash, since a variable holds only 128 KiB.
const LONGEST_SYMBOL: usize = 200;

/// Some launches of one kernel.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OwnLaunches {
    /// The symbol without `.kd`, or its hash.
    symbol: String,
    /// Its launch numbers.
    pub numbers: Ranges,
    /// The grid that they must have, in work-items.
    pub grid: Option<[u32; 3]>,
    /// The [`code_mark`] that the kernel must have.
    pub code: Option<u64>,
}

impl OwnLaunches {
    /// Those launches of each kernel with this symbol.
    pub fn new(symbol: &str, numbers: Ranges) -> Self {
        let symbol = names::without_kd(symbol);
        let is_plain = (1..=LONGEST_SYMBOL).contains(&symbol.len()) && !symbol.contains([';', '#']);
        let symbol = if is_plain { symbol.to_owned() } else { hashed(symbol) };
        Self { symbol, numbers, grid: None, code: None }
    }

    /// Every launch with the same code and grid.
    #[must_use]
    pub fn with_any_number(self) -> Self {
        Self { numbers: Ranges::all(), ..self }
    }

    /// Whether they are of a kernel with this symbol.
    pub fn names(&self, symbol: &str) -> bool {
        let symbol = names::without_kd(symbol);
        if self.symbol.starts_with('#') { self.symbol == hashed(symbol) } else { self.symbol == symbol }
    }

    /// Whether `launch`, of a kernel with that symbol and [`code_mark`], is one of them.
    pub fn holds(&self, symbol: &str, code: u64, launch: &Launch) -> bool {
        launch.number.is_some_and(|number| self.numbers.contains(number))
            && self.grid.is_none_or(|grid| launch.shape.grid == Some(grid))
            && self.code.is_none_or(|own| own == code)
            && self.names(symbol)
    }
}

/// Tells apart kernels of one symbol, as an autotuner builds them, and is the same in every run. It rests on
/// the kernel's resources and the size of its ELF file, so no code has to be read.
pub fn code_mark(kernel: &Kernel, file_size: Option<u64>) -> u64 {
    let Kernel { sgprs, arch_vgprs, accum_vgprs, lds_bytes, scratch_bytes, kernarg_bytes, .. } = *kernel;
    let resources = [sgprs, arch_vgprs, accum_vgprs, lds_bytes, scratch_bytes, kernarg_bytes];
    let numbers = resources.map(|number| number.map(u64::from)).into_iter().chain([file_size]);
    hash(numbers.flat_map(|number| number.unwrap_or(0).to_le_bytes()))
}

/// The size of a code object's ELF file, where its URI gives that.
pub fn file_size(object: &CodeObject) -> Option<u64> {
    parse_integer(object.uri.as_deref()?.rsplit_once("size=")?.1).ok()
}

fn hashed(symbol: &str) -> String {
    format!("#{:x}", hash(symbol.bytes()))
}

/// FNV-1a. The launcher and the tool may come from different builds, so no library's default will do.
fn hash(bytes: impl Iterator<Item = u8>) -> u64 {
    bytes.fold(0xCBF2_9CE4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3))
}

impl FromStr for OwnLaunches {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let form = || "write it like gemm@6, or gemm@6,9/grid=8192x76x1".to_owned();
        let (symbol, rest) =
            text.rsplit_once('@').filter(|(symbol, _)| !symbol.is_empty()).ok_or_else(form)?;
        let mut parts = rest.split('/');
        let numbers: Ranges = parts.next().unwrap_or_default().parse()?;
        if numbers.last() == Some(0) {
            return Err("launches count from 1".to_owned());
        }
        let mut own = Self { symbol: names::without_kd(symbol).to_owned(), numbers, grid: None, code: None };
        for part in parts {
            match part.split_once('=') {
                Some(("grid", sizes)) => own.grid = Some(parse_grid(sizes).ok_or_else(form)?),
                Some(("code", mark)) => own.code = Some(u64::from_str_radix(mark, 16).map_err(|_| form())?),
                _ => return Err(form()),
            }
        }
        Ok(own)
    }
}

fn parse_grid(text: &str) -> Option<[u32; 3]> {
    let sizes: Option<Vec<u32>> = text.split('x').map(|size| size.parse().ok()).collect();
    sizes?.try_into().ok()
}

impl fmt::Display for OwnLaunches {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}@{}", self.symbol, self.numbers)?;
        if let Some([x, y, z]) = self.grid {
            write!(out, "/grid={x}x{y}x{z}")?;
        }
        self.code.map_or(Ok(()), |code| write!(out, "/code={code:x}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_symbol_survives_as_text() {
        for symbol in ["gemm.kd", "void f<a@b, 1/2>(int)", "a;b", "#1", "", &"_Z".repeat(5000)] {
            let own = OwnLaunches {
                grid: Some([8, 2, 1]),
                code: Some(0xAB),
                ..OwnLaunches::new(symbol, Ranges::only(6))
            };
            let text = own.to_string();
            assert!(text.len() < 250 && !text.contains(';'), "{text}");
            assert_eq!(text.parse(), Ok(own.clone()));
            assert!(own.names(symbol) && !own.names("other"));
        }
        for slip in ["gemm", "@6", "gemm@0", "gemm@6/grid=8x2", "gemm@6/size=1"] {
            assert!(slip.parse::<OwnLaunches>().is_err(), "{slip}");
        }
    }
}
