//! Numbers as people type and read them.

/// Whole numbers above this do not survive a trip through `f64`.
const LARGEST_COUNT: f64 = (1u64 << 53) as f64;

/// Parses a finite number such as `0.5`, `1e6`, `50k`, `1.5M` or `50_000`.
pub fn parse_number(text: &str) -> Result<f64, String> {
    let plain = text.trim().replace('_', "");
    // A lower-case m could mean milli or metres, so only counts accept it.
    let spelled = [("k", "e3"), ("K", "e3"), ("M", "e6"), ("G", "e9")]
        .iter()
        .find_map(|(suffix, exponent)| Some(format!("{}{exponent}", plain.strip_suffix(suffix)?)));
    match spelled.unwrap_or(plain).parse::<f64>() {
        Ok(value) if value.is_finite() => Ok(value),
        _ if text.contains(',') => {
            Err(format!("\"{text}\" is not a number; write it with no comma, as in 0.5 or 50000"))
        }
        _ => Err(format!("\"{text}\" is not a finite number")),
    }
}

/// Parses a whole number that is not negative, in the forms of [`parse_number`].
pub fn parse_count(text: &str) -> Result<u64, String> {
    let millions = text.trim().strip_suffix('m').and_then(|digits| parse_number(&format!("{digits}M")).ok());
    let value = millions.map_or_else(|| parse_number(text), Ok)?;
    if value < 0.0 || value.fract() != 0.0 {
        return Err(format!("\"{text}\" is not a whole number of zero or more, such as 50000, 50k or 1e6"));
    }
    if value > LARGEST_COUNT {
        return Err(format!("\"{text}\" is too large"));
    }
    Ok(value as u64)
}

/// Parses a picture's size in pixels, such as `1920x1080`.
pub fn parse_resolution(text: &str) -> Result<[u32; 2], String> {
    let side = |side: &str| side.trim().parse().ok().filter(|pixels| *pixels > 0);
    let sides = text.split_once(['x', 'X', '×']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
    sides.ok_or_else(|| "write it as WIDTHxHEIGHT, such as 1920x1080".to_owned())
}

/// `value` to about three significant digits, with an exponent only where it would be long without.
pub fn format_number(value: f64) -> String {
    if value == 0.0 || !value.is_finite() {
        return value.abs().to_string();
    }
    let magnitude = value.abs().log10().floor() as i32;
    if !(-4..7).contains(&magnitude) {
        return format!("{value:.2e}");
    }
    format!("{value:.*}", (2 - magnitude).max(0) as usize)
}

/// With enough digits to hold against a published figure.
fn format_result(value: f64) -> String {
    if (1.0..1e5).contains(&value.abs()) { format!("{value:.3}") } else { format_number(value) }
}

/// A metric as a person would read it. A long list is cut short.
pub fn format_metric(value: &serde_json::Value) -> String {
    use serde_json::Value;
    const MOST_LISTED: usize = 12;
    match value {
        Value::String(text) => text.clone(),
        Value::Null => "none".to_owned(),
        Value::Bool(is_so) => if *is_so { "yes" } else { "no" }.to_owned(),
        Value::Array(items) if items.is_empty() => "none".to_owned(),
        Value::Array(items) => {
            let listed = items
                .iter()
                .take(MOST_LISTED)
                .map(format_metric)
                .chain((items.len() > MOST_LISTED).then(|| "...".to_owned()));
            listed.collect::<Vec<_>>().join(if items[0].is_string() { "; " } else { ", " })
        }
        Value::Object(pairs) if pairs.values().all(Value::is_string) => {
            Vec::from_iter(pairs.iter().map(|(key, value)| format!("{key}: {}", format_metric(value)))).join("; ")
        }
        _ => value.as_f64().filter(|_| value.is_f64()).map_or_else(|| value.to_string(), format_result),
    }
}

/// A count rounded to two digits, as befits an interpolated size.
pub fn rough_count(size: f64) -> String {
    let unit = 10f64.powf((size.log10().floor() - 1.0).max(0.0));
    crate::select::format_count(((size / unit).round() * unit) as u64)
}

/// A round value for an axis: 0.03, 300, 3k or 30M.
pub fn axis_label(value: f64) -> String {
    let (unit, suffix) =
        [(1e6, "M"), (1e3, "k")].into_iter().find(|(unit, _)| value > 0.99 * unit).unwrap_or((1.0, ""));
    format!("{:.*}{suffix}", (-(1.01 * value / unit).log10().floor()).max(0.0) as usize, value / unit)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::select::format_count;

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
        let shown = [0.0, 0.012345, 12.345, 9810.0, -3.2e-7].map(format_number);
        assert_eq!(shown, ["0", "0.0123", "12.3", "9810", "-3.20e-7"]);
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
