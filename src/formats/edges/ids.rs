//! The ids of neurons. They stay text, since 18 digits do not survive an `f64`.

use std::borrow::Cow;
use std::cmp::Ordering;

use anyhow::{Result, ensure};
use rustc_hash::FxHashSet;

use crate::formats::table::DATE;
use crate::formats::tokens::{parse_number, quoted};

/// How many digits of a number a spreadsheet keeps.
const SPREADSHEET_DIGITS: u32 = 15;
/// In an id below this, an exponent drops only zeros: R writes 100000 as 1e+05.
const MIN_LOSSY_ID: f64 = 1e10;
/// Ids count as rounded if true ones would look so with less than this chance.
const MAX_CHANCE: f64 = 1e-3;
/// Real ids are not evenly spread, so one in so many must look rounded before their look alone counts.
const MIN_ROUNDED_ONE_IN: usize = 5;

/// The id in a cell, without what spreadsheets and scripts add, such as `.0` or a leading `'`.
/// Errors call it the `role`.
pub fn parse_id<'a>(cell: &'a str, role: &str) -> Result<Cow<'a, str>> {
    if !cell.is_empty() && cell.bytes().all(|byte| byte.is_ascii_digit()) {
        return Ok(cell.into());
    }
    ensure!(!cell.is_empty(), "the {role} is missing");
    ensure!(cell != DATE, "the {role} has been turned into a date; format that column as text, and enter it again");
    ensure!(!cell.contains('\n'), "the {role} runs over two lines; check its quotation marks");

    let is_float =
        cell.contains("E+") || cell.contains("e+") || [".0", ",0", ".00", ",00"].iter().any(|end| cell.ends_with(end));
    if let Some(value) = parse_number(cell).filter(|value| is_float && value.fract() == 0.0) {
        let whole = value.to_string();
        let written_digits = cell.bytes().take_while(|byte| !b"eE".contains(byte)).filter(u8::is_ascii_digit).count();
        ensure!(
            whole.len() <= written_digits.min(SPREADSHEET_DIGITS as usize) || value < MIN_LOSSY_ID,
            "the {role} {} was saved as a number, and rounding has lost its digits; use the original file, or keep that column as text",
            quoted(cell)
        );
        return Ok(whole.into());
    }

    let unescaped = cell.strip_prefix('\'').filter(|rest| !rest.ends_with('\'') && !rest.is_empty());
    Ok(unescaped.unwrap_or(cell).into())
}

/// The order of ids: whole numbers by value, and then all other names as text.
pub fn compare(a: &str, b: &str) -> Ordering {
    let length = |name: &str| if name.bytes().all(|byte| byte.is_ascii_digit()) { name.len() } else { usize::MAX };
    (length(a), a).cmp(&(length(b), b))
}

/// A way in which a long id loses its last digits.
#[derive(Clone, Copy)]
struct Rounding {
    round: fn(u64) -> u64,
    /// About how many ids near the given one round to the same.
    spacing: fn(u64) -> f64,
}

/// The distance from `id` as an `f64` to the next `f64`.
fn spacing_of_floats(id: u64) -> f64 {
    (id as f64).next_up() - id as f64
}

/// The place value of the last digit of `id` that a spreadsheet keeps.
fn spreadsheet_unit(id: u64) -> u64 {
    10u64.pow((id.ilog10() + 1).saturating_sub(SPREADSHEET_DIGITS))
}

const ROUNDINGS: [Rounding; 4] = [
    // An `f64` that is printed in full.
    Rounding { round: |id| id as f64 as u64, spacing: spacing_of_floats },
    // An `f64` that is printed in its shortest digits.
    Rounding { round: |id| (id as f64).to_string().parse().unwrap_or(u64::MAX), spacing: spacing_of_floats },
    // A spreadsheet that cuts digits off.
    Rounding { round: |id| id - id % spreadsheet_unit(id), spacing: |id| spreadsheet_unit(id) as f64 },
    // A spreadsheet that rounds to the nearest.
    Rounding {
        round: |id| {
            let raised = id.saturating_add(spreadsheet_unit(id) / 2);
            raised - raised % spreadsheet_unit(id)
        },
        spacing: |id| spreadsheet_unit(id) as f64,
    },
];

/// Whether `count` events are too many for chance, where `expected` are the mean. This is Chernoff's bound.
fn is_beyond_chance(count: usize, expected: f64) -> bool {
    let count = count as f64;
    count > expected && count * (1.0 + (expected / count).ln()) - expected < MAX_CHANCE.ln()
}

/// An example among `names`, which must be sorted, if rounding has plainly changed some of them.
///
/// There are two signs: too many ids that rounding would leave alone, and ids that occur both exact and rounded.
pub fn find_rounded(names: &[String]) -> Option<u64> {
    let is_long = |id: &u64| *id >= 10u64.pow(SPREADSHEET_DIGITS);
    let ids: Vec<u64> = names.iter().filter_map(|name| name.parse().ok()).filter(is_long).collect();
    let known: FxHashSet<u64> = ids.iter().copied().collect();
    let mut gaps: Vec<u64> = ids.array_windows().map(|[a, b]| a.abs_diff(*b)).collect();
    gaps.sort_unstable();
    let upper_quartile_gap = gaps.get(gaps.len() * 3 / 4).map_or(1.0, |gap| *gap as f64);

    for Rounding { round, spacing } in ROUNDINGS {
        let round_ids: Vec<u64> = ids.iter().copied().filter(|&id| round(id) == id).collect();
        let expected_round: f64 = ids.iter().map(|&id| spacing(id).recip().min(1.0)).sum();
        let too_many_are_round =
            round_ids.len() * MIN_ROUNDED_ONE_IN >= ids.len() && is_beyond_chance(round_ids.len(), expected_round);

        // An id that is another one rounded stands for the same neuron.
        let duplicates: FxHashSet<u64> = ids
            .iter()
            .map(|&id| (id, round(id)))
            .filter(|(id, rounded)| rounded != id && known.contains(rounded))
            .map(|(_, rounded)| rounded)
            .collect();
        let has_a_few_duplicates = is_beyond_chance(duplicates.len(), ids.len() as f64 / upper_quartile_gap)
            && duplicates.len() == round_ids.len()
            && duplicates.len() * MIN_ROUNDED_ONE_IN < ids.len();

        if too_many_are_round || has_a_few_duplicates {
            return duplicates.into_iter().min().or(round_ids.first().copied());
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIRST: u64 = 720_575_940_600_000_000;

    /// `count` ids that were never rounded, spread over `range` as by chance.
    fn true_ids(count: u64, range: u64) -> Vec<u64> {
        (0..count).map(|index| FIRST + xxhash_rust::xxh3::xxh3_64(&index.to_le_bytes()) % range).collect()
    }

    fn is_refused(ids: impl IntoIterator<Item = u64>) -> bool {
        let ids: std::collections::BTreeSet<u64> = ids.into_iter().collect();
        find_rounded(&ids.iter().map(u64::to_string).collect::<Vec<_>>()).is_some()
    }

    #[test]
    fn true_ids_pass_however_many_and_however_dense() {
        for count in [1, 2, 5, 50, 1000, 140_000] {
            assert!(!is_refused(true_ids(count, 50_000_000)), "{count}");
            assert!(!is_refused(FIRST..FIRST + count), "{count} in a row");
        }
    }

    #[test]
    fn ids_that_were_rounded_are_found_in_one_column_in_both_and_in_one_cell() {
        for rounding in ROUNDINGS {
            for count in [5, 50, 20_000] {
                let ids = true_ids(count, 50_000_000);
                let rounded = ids.iter().map(|&id| (rounding.round)(id));
                assert!(is_refused(rounded.clone()) && is_refused(rounded.chain(ids.clone())), "{count}");
            }
            let ids = true_ids(20, 50_000_000);
            assert!(is_refused(ids.iter().copied().chain([(rounding.round)(ids[0])])));
        }
    }
}
