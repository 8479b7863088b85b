//! Errors that are the caller's fault, or a file's.

use std::fmt::Display;

use crate::error::ErrorKind;
pub use crate::error::UsageError;

/// How alike two names must be, from 0 to 1, for one to be suggested in place of the other.
const SUGGESTION_SIMILARITY: f64 = 0.7;

/// The error for a wrong call, such as an unknown name or a value out of range. The command line exits with 2.
pub fn usage(message: impl Into<String>) -> anyhow::Error {
    ErrorKind::BadInput.usage_error(message)
}

/// The error for a name that is not among `known`. It suggests the nearest and lists the rest.
pub fn unknown_name(kind: &str, name: &str, known: &[impl AsRef<str>]) -> anyhow::Error {
    let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
    let similarity = |other: &str| strsim::jaro_winkler(&name.to_lowercase(), other);
    let nearest = known.iter().max_by(|a, b| similarity(a).total_cmp(&similarity(b)));
    let suggestion = match nearest.filter(|nearest| similarity(nearest) >= SUGGESTION_SIMILARITY) {
        Some(nearest) => format!(" Did you mean \"{nearest}\"?"),
        None => String::new(),
    };
    usage(format!("unknown {kind} \"{name}\".{suggestion} The choices are: {}", known.join(", ")))
}

/// Refuses a `kind` of file whose format is newer than the `newest` that this program reads.
pub fn check_format(file: impl Display, kind: &str, format: u32, newest: u32) -> anyhow::Result<()> {
    anyhow::ensure!(
        format <= newest,
        "{file} has {kind} format {format}, but this Tandem reads up to {newest}; update Tandem"
    );
    Ok(())
}
