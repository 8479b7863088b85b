//! The unit that the name of a column of delays states, as in `delay_ms` or `Latency (s)`.

use crate::formats::table::split_words;

/// The spellings of each unit, and the milliseconds in it. Both the micro sign and the Greek letter mu occur.
const UNITS: [(&[&str], f64); 3] = [
    (&["ms", "msec", "millisecond", "milliseconds"], 1.0),
    (&["s", "sec", "secs", "second", "seconds"], 1e3),
    (&["us", "µs", "μs", "usec", "microseconds"], 1e-3),
];

pub enum DelayUnit {
    Unstated,
    /// A unit of so many milliseconds.
    Milliseconds(f64),
    /// The name ends in a word that may be a unit, but is not a known one.
    Unknown,
}

impl DelayUnit {
    pub fn from_column_name(name: &str) -> Self {
        let words = split_words(name);
        let start = words.iter().position(|word| word.contains("delay") || word == "latency").unwrap_or(0);
        match &words[start..] {
            [] => Self::Unstated,
            // The plural is not "delay" in seconds.
            [only] if only == "delays" => Self::Unstated,
            [only] => Self::from_word(only.trim_start_matches("delay")).unwrap_or(Self::Unstated),
            [.., last] if last == "time" => Self::Unstated,
            [.., last] => Self::from_word(last).unwrap_or(Self::Unknown),
        }
    }

    fn from_word(word: &str) -> Option<Self> {
        UNITS.iter().find(|(spellings, _)| spellings.contains(&word)).map(|&(_, ms)| Self::Milliseconds(ms))
    }
}
