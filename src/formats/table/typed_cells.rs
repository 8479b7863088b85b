//! Writing the typed values of Parquet, Arrow and workbooks as the cells that a table of text would have.

use std::fmt::{Display, LowerExp, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Once;

use anyhow::{Result, anyhow};

use crate::error::ErrorKind;

/// From here on a float may have lost digits of a whole number: a spreadsheet keeps 15.
pub const MIN_INEXACT_DOUBLE: f64 = 1e15;
pub const MIN_INEXACT_SINGLE: f64 = (1 << f32::MANTISSA_DIGITS) as f64;

/// Appends a float in its shortest digits. One of at least `min_inexact` gets an exponent, as in `7.2e+17`, which no
/// reader takes for an exact id.
pub fn write_float(cell: &mut String, value: impl Into<f64> + Copy + Display + LowerExp, min_inexact: f64) {
    let written = if value.into().is_finite() && value.into().abs() >= min_inexact {
        cell.write_str(&format!("{value:e}").replace('e', "e+"))
    } else {
        write!(cell, "{value}")
    };
    written.expect("a string takes any text");
}

/// A writer of tab-separated rows of any length.
pub fn text_writer() -> csv::Writer<Vec<u8>> {
    csv::WriterBuilder::new().delimiter(b'\t').flexible(true).from_writer(Vec::new())
}

pub fn into_text(writer: csv::Writer<Vec<u8>>) -> Result<String> {
    Ok(String::from_utf8(writer.into_inner()?)?)
}

/// Runs a decoder. Any failure but a limit's means that the file is damaged, and `describe` words it from the cause.
pub fn reporting_damage<T>(decode: impl FnOnce() -> Result<T>, describe: impl FnOnce(&str) -> String) -> Result<T> {
    catching_panics(decode).map_err(|error| match ErrorKind::of(&error) {
        Some(ErrorKind::TooLarge) => error,
        _ => anyhow!(describe(&error.to_string())),
    })
}

/// Runs a decoder, which may panic on a damaged file. That becomes an error, and is not printed.
pub fn catching_panics<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    thread_local! {
        static IS_DECODING: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
    }
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let print = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |info| {
            if !IS_DECODING.get() {
                print(info);
            }
        }));
    });

    let was_decoding = IS_DECODING.replace(true);
    let outcome = catch_unwind(AssertUnwindSafe(decode));
    IS_DECODING.set(was_decoding);
    outcome.unwrap_or_else(|_| Err(anyhow!("its contents contradict each other")))
}
