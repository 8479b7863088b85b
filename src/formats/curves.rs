//! Curves against time, from a table.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::table::Table;
use super::text;

const LARGEST_FILE_BYTES: u64 = 64 << 20;

/// One column against the table's first.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub name: String,
    pub points: Vec<[f64; 2]>,
}

/// Reads each column but the first, against the first, which is a time in seconds unless its name ends in `ms`.
pub fn read_against_time(path: &Path) -> Result<Vec<Column>> {
    parse(&text::decode(text::read_bytes(path, LARGEST_FILE_BYTES)?), &path.display().to_string())
}

fn parse(text: &str, name: &str) -> Result<Vec<Column>> {
    let Some(table) = Table::parse(text, name, 2, &|_| true)? else {
        bail!("{name} has no row with a time and a value; the first column must be a time in seconds");
    };
    let times = &table.columns[0];
    let unit = times.name.rsplit(|letter: char| !letter.is_alphabetic()).find(|word| !word.is_empty());
    let per_second = if unit.is_some_and(|unit| unit.eq_ignore_ascii_case("ms")) { 1e3 } else { 1.0 };
    let mut curves = Vec::new();
    for (column, number) in table.columns.iter().zip(1..).skip(1) {
        let points = times.values.iter().zip(&column.values).map(|(time, value)| [time / per_second, *value]);
        let name = if column.name.is_empty() { format!("column {number}") } else { column.name.clone() };
        curves.push(Column {
            name,
            points: points.filter(|point| point.iter().all(|value| value.is_finite())).collect(),
        });
    }
    curves.retain(|curve| !curve.points.is_empty());
    ensure!(!curves.is_empty(), "{name} has no finite values");
    Ok(curves)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn every_way_of_saving_a_table_gives_the_same_columns() {
        let expected = [
            Column { name: "a".into(), points: vec![[0.5, 1.25], [1.5, -2.0]] },
            Column { name: "b".into(), points: vec![[0.5, 3.0]] },
        ];
        for text in [
            "t,a,b\n0.5,1.25,3\n1.5,-2,\n",
            "# made by, say, a probe\nMy tank 2\n\nt;a;b\n0,5;1,25;3\n;;\n1,5;\u{2212}2;NaN",
            "sep=,\n\"t\",\"a\",\"b\"\n\"0,5\",\"1,25\",\"3\"\n\"1,5\",\"-2\",\"\"",
            "\tt\ta\tb\tnote\n\t5e-1\t1.25\t3\twet\n\t1.5\t-2\t#N/A\tdry",
            "  t   a   b\n 0.5  1.25  3\n 1.5  -2",
            "time (ms), a, b,\n500, 1.25, 3,\n1500, -2,,",
        ] {
            assert_eq!(parse(text, "x.csv").unwrap(), expected, "{text}");
        }
    }

    #[test]
    fn a_bad_table_is_refused_with_its_line() {
        for (text, message) in [
            ("a,b\nc,d", "x.csv has no row with a time and a value"),
            ("t,a\n0,1\n1,oops", "x.csv, line 3: \"oops\" is not a number"),
            ("t;a\n0.5;1,234", "x.csv, line 2: \"1,234\" has a comma"),
        ] {
            assert!(parse(text, "x.csv").unwrap_err().to_string().starts_with(message), "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_text_gives_finite_points_or_an_error(text in "[-0-9.,;\"\t\n e#a]{0,40}") {
            let points = parse(&text, "x.csv").unwrap_or_default().into_iter().flat_map(|column| column.points);
            prop_assert!(points.flatten().all(f64::is_finite));
        }
    }
}
