//! Which single-particle levels are listed, and how they are plotted.

use super::nuclide::{NEUTRONS, PROTONS, SPECIES_COUNT, SPECIES_NAMES};
use crate::model::{Trace, TraceStyle};

/// Whether a level is worth listing: it is bound, or it holds particles.
pub fn is_listed(energy: f64, occupation: f64) -> bool {
    const MIN_OCCUPATION: f64 = 1e-3;
    energy.is_finite() && (energy < 0.0 || occupation > MIN_OCCUPATION)
}

/// A level as it is plotted.
pub struct LevelMark {
    pub species: usize,
    /// The angular momentum that the level stands over.
    pub column: f64,
    /// In MeV.
    pub energy: f64,
    pub occupation: f64,
}

/// A dash for each level, at its column and its energy. The neutrons' stand to the left, and the protons' to the right.
pub fn level_scheme(levels: impl Iterator<Item = LevelMark> + Clone) -> Vec<Trace> {
    const WIDTH: f64 = 0.36;
    const OFFSETS: [f64; SPECIES_COUNT] = [-0.21, 0.21];
    let occupant_of = |level: &LevelMark| (level.occupation > 0.5).then_some(level.species);
    let dashes = |label, occupant: Option<usize>| {
        let shown = levels.clone().filter(|level| occupant_of(level) == occupant);
        let points = shown.map(|level| [level.column + OFFSETS[level.species], level.energy]);
        Trace { label, style: TraceStyle::Dashes(WIDTH), points: points.collect() }
    };
    vec![
        dashes(SPECIES_NAMES[NEUTRONS], Some(NEUTRONS)),
        dashes(SPECIES_NAMES[PROTONS], Some(PROTONS)),
        dashes("Empty", None),
    ]
}
