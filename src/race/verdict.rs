//! Who is fastest, in a sentence.

use crate::model::format_number;
use crate::select::{Backend, TIE_FACTOR};

/// Describes lanes with these speeds, and names `leader` first in a tie. `None` if there are no lanes.
pub(super) fn describe_speeds(mut lanes: Vec<(Backend, f64)>, leader: Backend) -> Option<String> {
    lanes.sort_by(|a, b| b.1.total_cmp(&a.1));
    let top_speed = lanes.first()?.1;
    let is_level_leader = |&(backend, speed): &(Backend, f64)| backend == leader && top_speed / speed < TIE_FACTOR;
    let (fastest, fastest_speed) = lanes.remove(lanes.iter().position(is_level_leader).unwrap_or(0));
    let fastest = fastest.label();

    let compare = |&(other, speed): &(Backend, f64)| match fastest_speed / speed {
        ..TIE_FACTOR => format!("level with {}", other.label()),
        ratio => format!("{} times as fast as {}", format_ratio(ratio), other.label()),
    };
    let comparisons: Vec<String> = lanes.iter().map(compare).collect();
    if comparisons.is_empty() {
        return Some(format!("{fastest} runs alone."));
    }
    Some(format!("{fastest} is {}.", comparisons.join(", and ")))
}

/// A ratio of speeds with no more digits than a timing supports: 0.052, 0.52, 5.2, 52 or 520.
pub fn format_ratio(ratio: f64) -> String {
    match ratio {
        9.95.. => format!("{ratio:.0}"),
        0.995.. => format!("{ratio:.1}"),
        0.0995.. => format!("{ratio:.2}"),
        0.001.. => format!("{ratio:.3}"),
        _ => format_number(ratio),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::select::Backend::{Gpu, Parallel, Serial};

    #[test]
    fn the_fastest_lane_is_held_against_each_other_one() {
        let sentence = |lanes: &[(Backend, f64)]| describe_speeds(lanes.to_vec(), Serial).unwrap();
        assert_eq!(
            sentence(&[(Serial, 1.0), (Parallel, 10.5), (Gpu, 42.0)]),
            "GPU is 4.0 times as fast as Parallel, and 42 times as fast as Serial."
        );
        assert_eq!(sentence(&[(Serial, 1.0), (Parallel, 1.05)]), "Serial is level with Parallel.");
        assert_eq!(sentence(&[(Parallel, 1.0)]), "Parallel runs alone.");
    }
}
