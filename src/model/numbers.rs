//! Parses numbers as people type them, and formats them for people to read.

use crate::select::format_count;

/// Whole numbers above this do not survive a trip through `f64`.
const MAX_COUNT: f64 = (1u64 << 53) as f64;
/// A metric that is a list is cut short after this many items.
const MAX_LISTED_ITEMS: usize = 12;

/// Parses a finite number such as `0.5`, `1e6`, `50k`, `1.5M` or `50_000`.
pub fn parse_number(text: &str) -> Result<f64, String> {
    let plain = text.trim().replace('_', "");
    // A lower-case m could mean milli or metres, so only counts accept it.
    let with_exponent = [("k", "e3"), ("K", "e3"), ("M", "e6"), ("G", "e9")]
        .iter()
        .find_map(|(suffix, exponent)| Some(format!("{}{exponent}", plain.strip_suffix(suffix)?)));
    match with_exponent.unwrap_or(plain).parse::<f64>() {
        Ok(value) if value.is_finite() => Ok(value),
        _ if text.contains(',') => {
            Err(format!("\"{text}\" is not a number; write it with no comma, as in 0.5 or 50000"))
        }
        _ => Err(format!("\"{text}\" is not a finite number")),
    }
}

/// Parses a whole number that is not negative, in the forms of [`parse_number`]. A lower-case `m` also means million.
pub fn parse_count(text: &str) -> Result<u64, String> {
    let value = if let Some(digits) = text.trim().strip_suffix('m')
        && let Ok(millions) = parse_number(&format!("{digits}M"))
    {
        millions
    } else {
        parse_number(text)?
    };

    if value < 0.0 || value.fract() != 0.0 {
        return Err(format!("\"{text}\" is not a whole number of zero or more, such as 50000, 50k or 1e6"));
    }
    if value > MAX_COUNT {
        return Err(format!("\"{text}\" is too large"));
    }
    Ok(value as u64)
}

/// Parses a picture's size in pixels, such as `1920x1080`.
pub fn parse_resolution(text: &str) -> Result<[u32; 2], String> {
    if let Some((width, height)) = text.split_once(['x', 'X', '×'])
        && let Ok(width @ 1..) = width.trim().parse::<u32>()
        && let Ok(height @ 1..) = height.trim().parse::<u32>()
    {
        return Ok([width, height]);
    }
    Err("write it as WIDTHxHEIGHT, such as 1920x1080".to_owned())
}

/// `value` to about three significant digits, with an exponent only where it would be long without.
pub fn format_number(value: f64) -> String {
    if value == 0.0 {
        return "0".to_owned();
    }
    if !value.is_finite() {
        return value.to_string();
    }
    let magnitude = value.abs().log10().floor() as i32;
    if !(-4..7).contains(&magnitude) {
        return format!("{value:.2e}");
    }
    let decimals = (2 - magnitude).max(0) as usize;
    format!("{value:.decimals$}")
}

/// `value` with enough digits to tell apart values that lie within `span`, such as temperatures in kelvin.
pub fn format_within(value: f64, span: f64) -> String {
    // Differences below this fraction are the rounding of `f32`.
    const RESOLUTION: f64 = 1e-4;
    if value.abs() < RESOLUTION * RESOLUTION * span {
        return format_number(0.0);
    }
    if !(span > 0.0 && span < value.abs() && (1e-3..1e7).contains(&value.abs())) {
        return format_number(value);
    }
    let magnitude = span.max(RESOLUTION * value.abs()).log10().floor() as i32;
    let decimals = (1 - magnitude).max(2 - value.abs().log10().floor() as i32).max(i32::from(magnitude < 2)) as usize;
    format!("{value:.decimals$}")
}

/// `value` with three decimals where it is of moderate size, which is enough to compare with a published figure.
fn format_result(value: f64) -> String {
    if (1.0..1e5).contains(&value.abs()) { format!("{value:.3}") } else { format_number(value) }
}

/// A metric as a person would read it. A long list is cut short.
pub fn format_metric(value: &serde_json::Value) -> String {
    use serde_json::Value;

    match value {
        Value::String(text) => text.clone(),
        Value::Null => "none".to_owned(),
        Value::Bool(is_true) => if *is_true { "yes" } else { "no" }.to_owned(),
        Value::Array(items) if items.is_empty() => "none".to_owned(),
        Value::Array(items) => {
            let mut listed: Vec<String> = items.iter().take(MAX_LISTED_ITEMS).map(format_metric).collect();
            if items.len() > MAX_LISTED_ITEMS {
                listed.push("...".to_owned());
            }
            listed.join(if items[0].is_string() { "; " } else { ", " })
        }
        Value::Object(pairs) if !pairs.is_empty() => {
            let listed: Vec<String> =
                pairs.iter().map(|(key, value)| format!("{key}: {}", format_metric(value))).collect();
            listed.join("; ")
        }
        _ => match value.as_f64() {
            Some(real) if value.is_f64() => format_result(real),
            _ => value.to_string(),
        },
    }
}

/// A count rounded to two significant digits, for a size that is only an estimate.
pub fn rough_count(size: f64) -> u64 {
    let unit = 10f64.powf((size.log10().floor() - 1.0).max(0.0));
    ((size / unit).round() * unit) as u64
}

pub fn format_rough_count(size: f64) -> String {
    format_count(rough_count(size))
}

/// A scene's size with what it counts, such as "12,500 neurons" or "1 nucleus". `items` is the plural.
pub fn format_size(size: u64, items: &str) -> String {
    let noun = match (size, items) {
        (1, "nuclei") => "nucleus",
        (1, "vertices") => "vertex",
        (1, "copies") => "copy",
        (1, _) => items.trim_end_matches('s'),
        _ => items,
    };
    format!("{} {noun}", format_count(size))
}

/// The label of a round value on an axis: 0.03, 300, 3k or 30M.
pub fn axis_label(value: f64) -> String {
    // The factors 0.99 and 1.01 treat a value that rounding left just under a power of ten as that power.
    let (unit, suffix) =
        [(1e6, "M"), (1e3, "k")].into_iter().find(|(unit, _)| value > 0.99 * unit).unwrap_or((1.0, ""));
    let magnitude = (1.01 * value / unit).log10().floor();
    let decimals = (-magnitude).max(0.0) as usize;
    format!("{:.decimals$}{suffix}", value / unit)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_size_of_one_takes_the_singular() {
        assert_eq!(format_size(1, "nuclei"), "1 nucleus");
        assert_eq!(format_size(1, "elements"), "1 element");
        assert_eq!(format_size(12_500, "neurons"), "12,500 neurons");
    }

    #[test]
    fn a_narrow_span_gets_more_digits() {
        let cases = [(60.0412, 0.05, "60.041"), (322.46, 30.0, "322.5"), (49.31, 1.7, "49.3"), (5.123, 100.0, "5.12")];
        for (value, span, expected) in cases {
            assert_eq!(format_within(value, span), expected);
        }
    }

    #[test]
    fn counts_parse_in_every_documented_form() {
        for (text, count) in
            [("50k", 50_000), ("1M", 1_000_000), ("1e6", 1_000_000), ("50_000", 50_000), (" 1.1m", 1_100_000)]
        {
            assert_eq!(parse_count(text), Ok(count), "{text}");
        }
        for text in ["", "-5", "1.5", "NaN", "inf", "1e400", "1e30", "k", "ten", "50,000"] {
            assert!(parse_count(text).unwrap_err().contains(&format!("\"{text}\"")), "{text}");
        }
    }

    #[test]
    fn numbers_are_shown_to_three_digits() {
        let shown = [0.0, 0.012345, 12.345, 9810.0, -3.2e-7, f64::NEG_INFINITY].map(format_number);
        assert_eq!(shown, ["0", "0.0123", "12.3", "9810", "-3.20e-7", "-inf"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_count_survives_printing(count in 0u64..1 << 50) {
            prop_assert_eq!(parse_count(&format_count(count).replace(',', "_")), Ok(count));
            prop_assert_eq!(parse_count(&format!("{}.{:03}k", count / 1000, count % 1000)), Ok(count));
        }

        #[test]
        fn any_text_gives_a_finite_number_or_an_error(text in "[-+0-9.eEkKMG_,nainf ]{0,8}|\\PC{0,6}") {
            prop_assert!(parse_number(&text).map_or(true, f64::is_finite));
        }
    }
}
