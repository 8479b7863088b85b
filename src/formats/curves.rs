//! Curves against time, such as measurements to compare a run with, from a table.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::table::{NumericTable, SheetChoice, TableFile, split_words};
use super::text;
use crate::columns::Mapping;

const MAX_FILE_BYTES: u64 = 64 << 20;
const TIME_NAMES: [&str; 3] = ["t", "time", "seconds"];
/// Each unit of time that a column's name may end in, with how many of it a second has.
const TIME_UNITS: [(&str, f64); 6] =
    [("ms", 1e3), ("msec", 1e3), ("us", 1e6), ("µs", 1e6), ("min", 1.0 / 60.0), ("h", 1.0 / 3600.0)];

/// One column against the table's time.
#[derive(Clone, Debug, PartialEq)]
pub struct Curve {
    pub name: String,
    /// Pairs of a time in seconds and a value.
    pub points: Vec<[f64; 2]>,
}

/// Reads each column against the one that is named as a time, or else the first.
/// Times are converted to seconds from the unit that their column names.
pub fn read_against_time(path: &Path) -> Result<Vec<Curve>> {
    // Curves have a lower limit on size than other tables.
    text::open_file(path, MAX_FILE_BYTES)?;
    parse(&TableFile::open(path, &Mapping::default(), SheetChoice::ONLY)?)
}

fn parse(file: &TableFile) -> Result<Vec<Curve>> {
    let name = &file.name;
    let Some(numeric) = NumericTable::find(&file.sample(), 2) else {
        bail!("{name} has no row with a time and a value; the first column must be a time in seconds");
    };
    let header = &numeric.table.header;
    let Some(columns) = columns_with_time_first(&numeric) else { bail!("{name} has no column of times") };
    let unit = header.get(columns[0]).and_then(|name| split_words(name).pop()).unwrap_or_default();
    let per_second = TIME_UNITS.iter().find(|(name, _)| *name == unit).map_or(1.0, |(_, count)| *count);

    let name_of = |column: usize| match header.get(column) {
        Some(name) if !name.is_empty() => name.to_string(),
        _ => format!("column {}", column + 1),
    };
    let mut curves: Vec<Curve> =
        columns[1..].iter().map(|&column| Curve { name: name_of(column), points: Vec::new() }).collect();
    numeric.for_each_row(&columns, &|_| true, |values| {
        for (curve, &value) in curves.iter_mut().zip(&values[1..]) {
            let point = [values[0] / per_second, value];
            if point.iter().all(|part| part.is_finite()) {
                curve.points.push(point);
            }
        }
        Ok(())
    })?;

    curves.retain(|curve| !curve.points.is_empty());
    ensure!(!curves.is_empty(), "{name} has no finite values");
    Ok(curves)
}

/// The columns of numbers, with the time moved to the front. `None` if no column can be the time.
fn columns_with_time_first(numeric: &NumericTable) -> Option<Vec<usize>> {
    let header = &numeric.table.header;
    // A first column that the header leaves unnamed numbers the rows.
    let is_index = |column: usize| column == 0 && header.first().is_some_and(|name| name.is_empty());
    let mut columns: Vec<usize> =
        (0..numeric.table.width).filter(|&column| !numeric.is_text(column) && !is_index(column)).collect();

    let named_time = columns.iter().position(|&column| header.get(column).is_some_and(|name| is_time_name(name)));
    let time = named_time.or_else(|| columns.iter().position(|&column| numeric.has_numbers(column)))?;
    columns[..=time].rotate_right(1);
    Some(columns)
}

fn is_time_name(name: &str) -> bool {
    match split_words(name).first().map(String::as_str) {
        // A capital T alone is a temperature.
        Some("t") => name.starts_with('t'),
        Some(word) => TIME_NAMES.contains(&word),
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn parse_text(text: &str) -> Result<Vec<Curve>> {
        parse(&TableFile::from_text(text, "x.csv"))
    }

    #[test]
    fn every_way_of_saving_a_table_gives_the_same_columns() {
        let expected = [
            Curve { name: "a".into(), points: vec![[0.5, 1.25], [1.5, -2.0]] },
            Curve { name: "b".into(), points: vec![[0.5, 3.0]] },
        ];
        for text in [
            "t,a,b\n0.5,1.25,3\n1.5,-2,\n",
            "# made by, say, a probe\nMy tank 2\n\nt;a;b\n0,5;1,25;3\n;;\n1,5;\u{2212}2;NaN",
            "sep=,\n\"t\",\"a\",\"b\"\n\"0,5\",\"1,25\",\"3\"\n\"1,5\",\"-2\",\"\"",
            "\tt\ta\tb\tnote\n\t5e-1\t1.25\t3\twet\n\t1.5\t-2\t#N/A\tdry",
            "  t   a   b\n 0.5  1.25  3\n 1.5  -2",
            ",a,Time [s],b\n0,1.25,0.5,3\n1,-2,1.5,#DIV/0!",
            "time (ms), a, b,\n500, 1.25, 3,\n1500, -2,,",
        ] {
            assert_eq!(parse_text(text).unwrap(), expected, "{text}");
        }
    }

    #[test]
    fn a_bad_table_is_refused_with_its_line() {
        for (text, message) in [
            ("a,b\nc,d", "x.csv has no row with a time and a value"),
            ("t,a\n0,1\n1,oops", "x.csv, line 3: \"oops\" is not a number"),
            ("t;a\n0.5;1,234", "x.csv, line 2: the numbers up to \"1,234\" have both points and commas"),
        ] {
            assert!(parse_text(text).unwrap_err().to_string().starts_with(message), "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_text_gives_finite_points_or_an_error(text in "[-0-9.,;\"\t\n e#a]{0,40}") {
            let points = parse_text(&text).unwrap_or_default().into_iter().flat_map(|column| column.points);
            prop_assert!(points.flatten().all(f64::is_finite));
        }
    }
}
