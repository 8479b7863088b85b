//! Parsers for the values of flags. clap prints their errors after the name of the flag and the value that it was
//! given.

use std::ops::RangeInclusive;
use std::time::Duration;

use crate::model::{Choice, Quality, parse_count, parse_number};
use crate::run::MAX_THREADS;

const TIME_BUDGET_SECONDS: RangeInclusive<f64> = 0.1..=86_400.0;
const MAX_CHECKPOINT_INTERVAL_SECONDS: f64 = 1e9;

/// Splits `KEY=VALUE` at its first `=`.
pub fn parse_setting(text: &str) -> Result<(String, String), String> {
    let (key, value) = text.split_once('=').ok_or("write it as KEY=VALUE")?;
    Ok((key.trim().to_owned(), value.to_owned()))
}

pub fn parse_quality(text: &str) -> Result<Quality, String> {
    let index = Quality::NAMES.iter().position(|name| *name == text);
    index
        .map(|index| Quality::VARIANTS[index])
        .ok_or_else(|| format!("it must be one of {}", Quality::NAMES.join(", ")))
}

pub fn parse_positive_count(text: &str) -> Result<u64, String> {
    let count = parse_count(text)?;
    if count > 0 { Ok(count) } else { Err("it must be at least 1".to_owned()) }
}

pub fn parse_thread_count(text: &str) -> Result<usize, String> {
    let threads = parse_positive_count(text)?;
    if threads <= MAX_THREADS as u64 { Ok(threads as usize) } else { Err(format!("it must be at most {MAX_THREADS}")) }
}

/// Parses a time in seconds, which may be zero but not negative.
pub fn parse_seconds(text: &str) -> Result<f64, String> {
    let seconds = parse_number(text)?;
    if seconds >= 0.0 { Ok(seconds) } else { Err("a time cannot be negative".to_owned()) }
}

pub fn parse_positive_seconds(text: &str) -> Result<f64, String> {
    let seconds = parse_number(text)?;
    if seconds > 0.0 { Ok(seconds) } else { Err("it must be above 0".to_owned()) }
}

/// Parses the wall-clock seconds that a measurement may take.
pub fn parse_time_budget(text: &str) -> Result<Duration, String> {
    let seconds = parse_number(text)?;
    if !TIME_BUDGET_SECONDS.contains(&seconds) {
        return Err(format!("use {} to {} seconds", TIME_BUDGET_SECONDS.start(), TIME_BUDGET_SECONDS.end()));
    }
    Ok(Duration::from_secs_f64(seconds))
}

pub fn parse_checkpoint_interval(text: &str) -> Result<Duration, String> {
    let seconds = parse_positive_seconds(text)?;
    if seconds > MAX_CHECKPOINT_INTERVAL_SECONDS {
        return Err(format!("it must be at most {MAX_CHECKPOINT_INTERVAL_SECONDS:e}"));
    }
    Ok(Duration::from_secs_f64(seconds))
}
