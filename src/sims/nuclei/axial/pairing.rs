//! Distributes one species' particles among its levels, by BCS pairing with a force of constant strength G.
//! `nuclei/axial/occupy.wgsl` does the same on the GPU.
//!
//! A fixed gap, as in the spherical solver, would wash out the shell gaps that give light nuclei their shapes. Here the
//! gap solves its own equation, and vanishes where the levels are far apart:
//!
//! ```text
//! gap_k = gap f_k      G sum f_k² / (2 E_k) = 1      sum 2 v_k² = particles      E_pair = -gap² / G
//! ```
//!
//! f² is the pairing window, measured from midway between the last level that would be full and the next. It ends early
//! where it would reach the continuum. Pairs there would form a gas, which grows with the basis.

use bytemuck::{Pod, Zeroable};

use crate::sims::nuclei::pairing::{PAIRING_WINDOW, PairedLevel, WINDOW_CUTOFF, windowed};

/// A smaller gap, in MeV, counts as none. Pairing that weak gives under 1e-8 MeV.
pub const MIN_GAP: f64 = 1e-3;
/// The gap is sought up to this many MeV.
pub const MAX_GAP: f64 = 8.0;
/// A root is found when a step changes it by less than this.
const ROOT_TOLERANCE: f64 = 1e-12;
/// Bisection alone would reach the tolerance in half as many steps.
pub const MAX_ROOT_STEPS: u32 = 100;
/// However near the continuum is, the window reaches this many MeV above the Fermi level.
pub const MIN_WINDOW: f64 = 1.0;

/// The pairing force on one species.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct PairingForce {
    /// G in MeV, which is zero for no pairing.
    pub strength: f64,
    /// The energy in MeV above which a particle is free: zero for neutrons, and the Coulomb barrier's top for protons.
    pub continuum: f64,
}

/// The weight f² of a level at `height` above the energy `middle`, for a species with this `continuum`.
pub fn window_weight(height: f64, middle: f64, continuum: f64) -> f64 {
    let top = (continuum - middle).clamp(MIN_WINDOW, PAIRING_WINDOW);
    windowed(1.0, height + PAIRING_WINDOW - top)
}

/// How one species fills its levels.
pub struct Occupations {
    /// For each level v², from 0 for an empty one to 1 for a full one.
    pub levels: Vec<f64>,
    /// With no gap, this is the level that takes the last particle.
    pub fermi_level: f64,
    pub gap: f64,
    pub pairing_energy: f64,
}

/// A level that takes part in pairing.
struct WindowLevel {
    index: usize,
    /// In MeV from the middle of the window.
    energy: f64,
    /// The square of the factor f.
    weight: f64,
}

/// The sums over the levels at one Fermi level and one gap.
#[derive(Default)]
struct Sums {
    /// How many more pairs the levels hold than they should.
    excess_pairs: f64,
    /// The derivative of `excess_pairs` by the Fermi level.
    level_density: f64,
    /// The sum of f² / (2 E).
    susceptibility: f64,
    /// The derivative of `susceptibility` by the square of the gap.
    susceptibility_slope: f64,
}

impl Sums {
    fn over(levels: &[WindowLevel], pairs: f64, fermi_level: f64, squared_gap: f64) -> Self {
        let mut sums = Self::default();
        // The whole pairs are counted apart, or rounding would swamp what a small gap adds.
        let mut whole_pairs = -pairs;
        for &WindowLevel { energy, weight, .. } in levels {
            let height = energy - fermi_level;
            let level = PairedLevel::new(height, (weight * squared_gap).sqrt());
            let cubed_energy = level.energy.powi(3);
            whole_pairs += f64::from(height <= 0.0);
            sums.excess_pairs += if height > 0.0 { level.smaller_amplitude } else { -level.smaller_amplitude };
            sums.level_density += weight * squared_gap / (2.0 * cubed_energy);
            sums.susceptibility += weight / (2.0 * level.energy);
            sums.susceptibility_slope -= weight * weight / (4.0 * cubed_energy);
        }
        Self { excess_pairs: whole_pairs + sums.excess_pairs, ..sums }
    }
}

/// The root within `bracket` of a rising function, which gives its value and its slope. It takes Newton's steps from
/// `guess`, and bisects where those would leave the bracket or do not shrink quickly.
fn find_root(mut bracket: [f64; 2], mut guess: f64, mut function: impl FnMut(f64) -> (f64, f64)) -> f64 {
    let mut last_step = bracket[1] - bracket[0];
    for _ in 0..MAX_ROOT_STEPS {
        let (value, slope) = function(guess);
        bracket[usize::from(value > 0.0)] = guess;
        let newton = guess - value / slope;
        if (newton - guess).abs() < ROOT_TOLERANCE || bracket[1] - bracket[0] < ROOT_TOLERANCE {
            break;
        }
        let trusts_newton = bracket[0] < newton && newton < bracket[1] && 2.0 * (newton - guess).abs() < last_step;
        let next = if trusts_newton { newton } else { bracket[0].midpoint(bracket[1]) };
        last_step = (next - guess).abs();
        guess = next;
    }
    guess
}

impl Occupations {
    /// Fills the levels of these `energies` with `count` particles.
    pub fn new(energies: &[f64], count: f64, force: PairingForce) -> Self {
        let pairs = count / 2.0;
        let mut order: Vec<usize> = (0..energies.len()).collect();
        order.sort_by(|&a, &b| energies[a].total_cmp(&energies[b]));
        let last_filled = energies[order[pairs.ceil() as usize - 1]];
        let first_unfilled = energies[order[pairs.floor() as usize]];

        let middle = last_filled.midpoint(first_unfilled);
        if let Some(paired) = Self::paired(energies, middle, pairs, force) {
            return paired;
        }
        let mut levels = vec![0.0; energies.len()];
        for (rank, level) in order.into_iter().enumerate() {
            levels[level] = (pairs - rank as f64).clamp(0.0, 1.0);
        }
        Self { levels, fermi_level: last_filled, gap: 0.0, pairing_energy: 0.0 }
    }

    /// The BCS state for a window round the energy `middle`, if it has a gap.
    fn paired(energies: &[f64], middle: f64, pairs: f64, force: PairingForce) -> Option<Self> {
        let PairingForce { strength, continuum } = force;
        if strength == 0.0 {
            return None;
        }
        let heights = energies.iter().map(|energy| energy - middle).enumerate();
        let window: Vec<WindowLevel> = heights
            .filter(|&(_, energy)| energy <= WINDOW_CUTOFF)
            .map(|(index, energy)| WindowLevel { index, energy, weight: window_weight(energy, middle, continuum) })
            .collect();

        // For levels of one energy, this form of the gap equation is linear in the square of the gap.
        let mut fermi_level = 0.0;
        let mut gap_equation = |squared_gap: f64| {
            let mut sums = Sums::default();
            fermi_level = find_root([-2.0 * PAIRING_WINDOW, 2.0 * PAIRING_WINDOW], fermi_level, |fermi_level| {
                sums = Sums::over(&window, pairs, fermi_level, squared_gap);
                (sums.excess_pairs, sums.level_density)
            });
            let ratio = (strength * sums.susceptibility).powi(-2);
            (ratio - 1.0, -2.0 * ratio * sums.susceptibility_slope / sums.susceptibility)
        };
        if gap_equation(MIN_GAP * MIN_GAP).0 >= 0.0 {
            return None;
        }
        let squared_gap = find_root([MIN_GAP * MIN_GAP, MAX_GAP * MAX_GAP], 1.0, gap_equation);

        let mut levels = vec![0.0; energies.len()];
        for WindowLevel { index, energy, weight } in window {
            levels[index] = PairedLevel::new(energy - fermi_level, (weight * squared_gap).sqrt()).occupation;
        }
        let gap = squared_gap.sqrt();
        Some(Self { levels, fermi_level: middle + fermi_level, gap, pairing_energy: -squared_gap / strength })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn force(strength: f64) -> PairingForce {
        PairingForce { strength, continuum: 0.0 }
    }

    /// The seniority model: gap = G sqrt(n (m - n)) for n pairs in m levels of one energy.
    #[test]
    fn levels_of_one_energy_have_the_exact_gap() {
        for pairs in [1.0, 2.5, 7.0] {
            let found = Occupations::new(&[-8.0; 8], 2.0 * pairs, force(0.3));
            assert!((found.gap - 0.3 * (pairs * (8.0 - pairs)).sqrt()).abs() < 1e-4, "{}", found.gap);
            assert!(found.levels.iter().all(|occupation| (occupation - pairs / 8.0).abs() < 1e-10));
        }
    }

    /// Two shells of m levels, 2 d apart, with the lower one full: gap² = (G m)² - d², where that is positive.
    #[test]
    fn pairing_sets_in_at_the_exact_strength_between_two_shells() {
        let energies = [[-9.0; 4], [-8.0; 4]].concat();
        let weak = Occupations::new(&energies, 8.0, force(0.124));
        assert_eq!((weak.gap, weak.fermi_level, &weak.levels[3..5]), (0.0, -9.0, &[1.0, 0.0][..]));
        assert!((Occupations::new(&energies, 8.0, force(0.2)).gap - (0.64f64 - 0.25).sqrt()).abs() < 1e-3);
    }
}
