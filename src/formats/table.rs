//! A table of numbers, as a spreadsheet, an instrument or a script saves it.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::text;

const LARGEST_FILE_BYTES: u64 = 64 << 20;
/// In order of preference: a comma may also be a decimal comma, so it comes after the two that cannot.
const DELIMITERS: [u8; 4] = [b'\t', b';', b',', b' '];

/// One column against the table's first.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub name: String,
    pub points: Vec<[f64; 2]>,
}

/// Reads each column but the first, against the first, which is a time in seconds unless its name ends in `ms`.
///
/// Comments, empty rows and whatever stands above the header are skipped, and an empty cell is a gap.
pub fn read_against_time(path: &Path) -> Result<Vec<Column>> {
    parse(&text::decode(text::read_bytes(path, LARGEST_FILE_BYTES)?), &path.display().to_string())
}

/// A row's line number, and its cells.
type Row = (u64, Vec<String>);

fn rows(text: &str, delimiter: u8) -> Vec<Row> {
    let mut reader = csv::ReaderBuilder::new();
    reader.has_headers(false).flexible(true).trim(csv::Trim::All).delimiter(delimiter).buffer_capacity(1 << 10);
    let row = |(line, number): (&str, u64)| {
        let cells = if line.contains('"') {
            reader.from_reader(line.as_bytes()).records().next()?.ok()?.iter().map(str::to_owned).collect()
        } else {
            line.split(char::from(delimiter)).map(|cell| cell.trim().to_owned()).collect::<Vec<_>>()
        };
        let cells: Vec<_> = cells.into_iter().filter(|cell| delimiter != b' ' || !cell.is_empty()).collect();
        cells.iter().any(|cell| !cell.is_empty()).then_some((number, cells))
    };
    text.lines()
        .zip(1..)
        .filter(|(line, _)| !line.trim_start_matches([' ', '"']).starts_with('#'))
        .filter_map(row)
        .collect()
}

fn number(cell: &str) -> Option<f64> {
    cell.replace(',', ".").replace('\u{2212}', "-").parse().ok()
}

/// A time and at least one value, after any empty columns.
fn is_data(cells: &[String]) -> bool {
    let mut numbers = cells.iter().filter(|cell| !cell.is_empty()).map(|cell| number(cell));
    numbers.next().flatten().is_some() && numbers.flatten().next().is_some()
}

fn parse(text: &str, name: &str) -> Result<Vec<Column>> {
    let with_data = |delimiter| {
        let rows = rows(text, delimiter);
        rows.iter().position(|(_, cells)| is_data(cells)).map(|first| (rows, first))
    };
    let Some((rows, first)) = DELIMITERS.into_iter().find_map(with_data) else {
        bail!("{name} has no row with a time and a value; the first column must be a time in seconds");
    };
    let time_column = rows[first].1.iter().position(|cell| !cell.is_empty()).unwrap_or(0);
    let header = rows[..first].last().map_or(&[][..], |(_, cells)| cells);
    let title = |column: usize| header.get(column).filter(|title| !title.is_empty());
    let is_in_ms = title(time_column).is_some_and(|title| {
        title.to_lowercase().rsplit(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty()) == Some("ms")
    });
    let has_points = rows[first..].iter().flat_map(|(_, cells)| cells).any(|cell| cell.contains('.'));

    let mut columns: Vec<Column> = Vec::new();
    for (line, cells) in rows[first..].iter().filter(|(_, cells)| cells != header) {
        let value = |cell: &String| {
            ensure!(
                !(has_points && cell.contains(',')),
                "{name}, line {line}: \"{cell}\" has a comma, but other numbers have points; save it without thousands separators"
            );
            number(cell).ok_or_else(|| anyhow::anyhow!("{name}, line {line}: \"{cell}\" is not a number"))
        };
        let time = value(cells.get(time_column).unwrap_or(&String::new()))? / if is_in_ms { 1e3 } else { 1.0 };
        for (index, cell) in cells.iter().skip(time_column + 1).enumerate() {
            if index == columns.len() {
                let name = title(time_column + 1 + index).cloned().unwrap_or_else(|| format!("column {}", index + 2));
                columns.push(Column { name, points: Vec::new() });
            }
            // A column that starts with words is a note, and not data.
            let is_note = number(cell).is_none() && columns[index].points.is_empty();
            if !is_note && !["", "NA", "N/A", "#N/A", "-"].contains(&cell.as_str()) {
                columns[index]
                    .points
                    .extend(Some([time, value(cell)?]).filter(|point| point.iter().all(|value| value.is_finite())));
            }
        }
    }
    columns.retain(|column| !column.points.is_empty());
    ensure!(!columns.is_empty(), "{name} has no finite values");
    Ok(columns)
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
