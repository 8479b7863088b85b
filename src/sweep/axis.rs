//! A key with the values that a sweep gives it: `KEY=a,b,c`, or `KEY=a:b:n` for n even steps from a to b.

use std::str::FromStr;

use crate::model::{parse_count, parse_number};

/// The most runs that a sweep may have.
pub const MAX_RUNS: usize = 10_000;
/// A step is rounded to this many digits of the range's larger end, so that it is 0.3 and not 0.30000000000000004.
const STEP_DIGITS: i32 = 14;

#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    pub key: String,
    /// Each as the text that `--set` would take. They all differ.
    pub values: Vec<String>,
}

/// Splits `text` at the commas that are not within brackets or quotes.
fn split_list(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let mut is_quoted = false;
    let is_separator = |letter: char| {
        match letter {
            '"' => is_quoted = !is_quoted,
            '[' | '(' | '{' if !is_quoted => depth += 1,
            ']' | ')' | '}' if !is_quoted => depth -= 1,
            _ => {}
        }
        letter == ',' && depth <= 0 && !is_quoted
    };
    text.split(is_separator).map(str::trim).collect()
}

/// The values of `a:b:n`. `None` if `item` is no range, as a path with a drive is not.
fn expand_range(item: &str) -> Option<Result<Vec<String>, String>> {
    let (first, rest) = item.split_once(':')?;
    let first = parse_number(first).ok()?;
    let expand = || {
        let (last, count) = rest.split_once(':').ok_or("write a range as FIRST:LAST:COUNT, such as 0:1:5")?;
        let last = parse_number(last)?;
        let count =
            parse_count(count).map_err(|problem| format!("a range ends with its count of values: {problem}"))?;
        if !(2..=MAX_RUNS as u64).contains(&count) {
            return Err(format!("a range has from 2 to {MAX_RUNS} values, but {item} has {count}"));
        }

        let decimals = (STEP_DIGITS - first.abs().max(last.abs()).log10().ceil().max(-300.0) as i32).max(0) as usize;
        let value = |index: u64| {
            let fraction = index as f64 / (count - 1) as f64;
            let rounded = format!("{:.decimals$}", first * (1.0 - fraction) + last * fraction);
            // Adding zero turns -0 into 0.
            rounded.parse::<f64>().map_or(rounded, |value| (value + 0.0).to_string())
        };
        Ok((0..count).map(value).collect())
    };
    Some(expand())
}

/// A value as the table shows it: with no quotes, and with a number such as `50k` written out.
fn plain_value(item: &str) -> String {
    if let Some(unquoted) = item.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        return unquoted.to_owned();
    }
    match parse_number(item) {
        Ok(number) if item.parse::<f64>().is_err() => number.to_string(),
        _ => item.to_owned(),
    }
}

impl FromStr for Axis {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (key, list) = text.split_once('=').ok_or("write it as KEY=a,b,c or KEY=FIRST:LAST:COUNT")?;
        let mut values = Vec::new();
        for item in split_list(list) {
            if item.is_empty() {
                return Err("a value is missing".to_owned());
            }
            values.extend(expand_range(item).unwrap_or_else(|| Ok(vec![plain_value(item)]))?);
            if values.len() > MAX_RUNS {
                return Err(format!("a sweep has at most {MAX_RUNS} runs"));
            }
        }

        let mut sorted = Vec::from_iter(&values);
        sorted.sort();
        if let Some([repeated, _]) = sorted.array_windows().find(|[first, second]| first == second) {
            return Err(format!("{repeated} comes twice; to repeat a run, vary seed"));
        }
        Ok(Self { key: key.trim().to_owned(), values })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn values(list: &str) -> Result<String, String> {
        Ok(format!("key={list}").parse::<Axis>()?.values.join(" | "))
    }

    #[test]
    fn lists_and_ranges_give_the_values_that_a_person_would_write() {
        for (list, expected) in [
            ("1, 2.50,1e3,50k", "1 | 2.50 | 1e3 | 50000"),
            ("0.1:0.4:4", "0.1 | 0.2 | 0.3 | 0.4"),
            ("0.3:-0.1:5", "0.3 | 0.2 | 0.1 | 0 | -0.1"),
            ("1k:2k:3,5k", "1000 | 1500 | 2000 | 5000"),
            ("1e-9:3e-9:3", "0.000000001 | 0.000000002 | 0.000000003"),
            ("[1, 2],max(u, v),\"a,b\"", "[1, 2] | max(u, v) | a,b"),
            (r"C:\a.stl,b.stl", r"C:\a.stl | b.stl"),
        ] {
            assert_eq!(values(list).as_deref(), Ok(expected));
        }
    }

    #[test]
    fn a_slip_is_refused_by_name() {
        for (list, message) in [
            ("1:5", "FIRST:LAST:COUNT"),
            ("0:1:0.1", "count of values"),
            ("0:1:1", "from 2 to"),
            ("0:1:1e9", "from 2 to"),
            ("1,,2", "missing"),
            ("2:2:3", "2 comes twice"),
        ] {
            assert!(values(list).unwrap_err().contains(message), "{list}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_text_is_refused_or_gives_some_values(list in "[-0-9ek.,:\\[\\]\" é]{0,12}") {
            if let Ok(axis) = format!("key={list}").parse::<Axis>() {
                prop_assert!((1..=MAX_RUNS).contains(&axis.values.len()));
            }
        }

        #[test]
        fn a_range_has_even_steps_from_end_to_end(first in -1e6..1e6f64, span in 1e-3..1e6f64, count in 2..50usize) {
            let axis: Axis = format!("key={first}:{}:{count}", first + span).parse().unwrap();
            prop_assert_eq!(axis.values.len(), count);
            for (index, value) in axis.values.iter().enumerate() {
                let expected = first + span * index as f64 / (count - 1) as f64;
                prop_assert!((value.parse::<f64>().unwrap() - expected).abs() < 1e-12 * (first.abs() + span));
            }
        }
    }
}
