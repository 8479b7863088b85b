//! What a state says: in sentences, as metrics, and as tables.

use serde::Serialize;
use serde_json::json;

use super::basis::{CHANNEL_COUNT, Channel, GRID_POINTS, radius_of};
use super::functional::{ENERGY_TERMS, mean_fields};
use super::model::Model;
use super::nuclide::{NEUTRONS, Nuclide, PROTONS};
use super::nuclide_set::NuclideSet;
use super::orbitals::{Orbitals, hamiltonian};
use super::pairing::Occupations;
use super::state::{MAX_ITERATIONS, NucleiState, Outcome, Status};
use crate::gpu::Precision;
use crate::model::{Metrics, Params, SideTable, State, Verdict};

/// The mean square radius of a proton's own charge.
const PROTON_SIZE: f64 = 0.64;
/// The Coulomb barrier holds protons for a while above zero. The last protons of some measured nuclei are there.
const HIGHEST_HELD_PROTON: f64 = 2.0;

pub struct Level {
    pub species: usize,
    pub channel: Channel,
    /// Within its channel.
    index: usize,
    pub energy: f64,
    /// From 0 to 1.
    pub occupation: f64,
}

/// The levels of the first nucleus that are bound or hold particles, in rising order for each species.
pub fn levels(set: &NuclideSet, state: &State, params: &Params) -> Vec<Level> {
    const LEAST_OCCUPATION: f64 = 1e-3;
    let (nuclide, mut levels) = (&set.nuclides[0], Vec::new());
    let fields = mean_fields(&NucleiState::of(state).densities(0), nuclide, &Model::new(params, Precision::Double));
    for (species, fields) in fields.iter().enumerate() {
        let solve = |channel| Orbitals::of(hamiltonian(fields, set.basis(0), Channel(channel)).as_ref());
        let channels: Vec<Orbitals> = (0..CHANNEL_COUNT).map(solve).collect();
        let occupations = Occupations::new(&channels, nuclide.counts[species], nuclide.pairing_gap(species));
        for (number, (orbitals, particles)) in channels.iter().zip(occupations.particles).enumerate() {
            let channel = Channel(number);
            levels.extend(orbitals.levels.iter().zip(particles).enumerate().map(|(index, (&energy, count))| Level {
                species,
                channel,
                index,
                energy,
                occupation: count / channel.degeneracy(),
            }));
        }
    }
    levels.retain(|level| level.energy.is_finite() && (level.energy < 0.0 || level.occupation > LEAST_OCCUPATION));
    levels.sort_by(|a, b| a.species.cmp(&b.species).then(a.energy.total_cmp(&b.energy)));
    levels
}

/// Why a nucleus that has converged would not hold together.
fn unbound_reason(outcome: &Outcome) -> Option<String> {
    let [neutron, proton] = outcome.fermi_levels;
    let escape = |kind: &str, level: f64| format!("its last {kind} lies {level:.2} MeV above zero, and would escape");
    match outcome.status() {
        Status::Converged if neutron > 0.0 => Some(escape("neutron", neutron)),
        Status::Converged if proton > HIGHEST_HELD_PROTON => Some(escape("proton", proton)),
        Status::Converged if outcome.energy >= 0.0 => Some("its energy is above zero".to_owned()),
        _ => None,
    }
}

/// A status as the user is told it.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum ReportedStatus {
    Running,
    Converged,
    Unbound,
    Stalled,
    Diverged,
}

impl ReportedStatus {
    fn of(outcome: &Outcome) -> Self {
        match outcome.status() {
            Status::Running => Self::Running,
            Status::Converged if unbound_reason(outcome).is_some() => Self::Unbound,
            Status::Converged => Self::Converged,
            Status::Stalled => Self::Stalled,
            Status::Diverged => Self::Diverged,
        }
    }
}

/// A row of `nuclei.csv`.
#[derive(Serialize)]
struct Row<'a> {
    z: u32,
    n: u32,
    nucleus: &'a str,
    status: ReportedStatus,
    iterations: u32,
    binding_mev: Option<f64>,
    measured_mev: Option<f64>,
    difference_mev: Option<f64>,
    proton_radius_fm: Option<f64>,
    neutron_radius_fm: Option<f64>,
    charge_radius_fm: Option<f64>,
    proton_fermi_mev: Option<f64>,
    neutron_fermi_mev: Option<f64>,
    pairing_mev: Option<f64>,
}

impl<'a> Row<'a> {
    fn new(nuclide: &'a Nuclide, outcome: &Outcome) -> Self {
        let found = |value: f64| (value + outcome.binding()).is_finite().then_some(value);
        Self {
            z: nuclide.counts[PROTONS],
            n: nuclide.counts[NEUTRONS],
            nucleus: &nuclide.name,
            status: ReportedStatus::of(outcome),
            iterations: outcome.iterations as u32,
            binding_mev: found(outcome.binding()),
            measured_mev: nuclide.measured_binding.is_finite().then_some(nuclide.measured_binding),
            difference_mev: found(outcome.binding() - nuclide.measured_binding),
            proton_radius_fm: found(outcome.radii[PROTONS]),
            neutron_radius_fm: found(outcome.radii[NEUTRONS]),
            charge_radius_fm: found(charge_radius(outcome)),
            proton_fermi_mev: found(outcome.fermi_levels[PROTONS]),
            neutron_fermi_mev: found(outcome.fermi_levels[NEUTRONS]),
            pairing_mev: found(outcome.pairing.iter().sum()),
        }
    }
}

pub fn charge_radius(outcome: &Outcome) -> f64 {
    (outcome.radii[PROTONS].powi(2) + PROTON_SIZE).sqrt()
}

pub fn tables<'a>(set: &'a NuclideSet, state: &'a State, params: &Params) -> Vec<SideTable<'a>> {
    let mut tables = vec![SideTable::new("nuclei.csv", |table| {
        let mut each = set.nuclides.iter().zip(NucleiState::of(state).outcomes());
        each.try_for_each(|(nuclide, outcome)| table.serialize(Row::new(nuclide, &outcome)))
    })];
    if set.cloud().is_none() {
        return tables;
    }
    let levels = levels(set, state, params);
    tables.push(SideTable::new("levels.csv", move |table| {
        table.write_record(["species", "orbital", "energy_mev", "occupation"])?;
        levels.iter().try_for_each(|Level { species, channel, index, energy, occupation }| {
            table.serialize((["n", "p"][*species], channel.orbital_name(*index), energy, occupation))
        })
    }));
    tables.push(SideTable::new("profiles.csv", |table| {
        let [neutrons, protons] = NucleiState::of(state).densities(0);
        table.write_record(["radius_fm", "neutron_density", "proton_density"])?;
        (0..GRID_POINTS)
            .try_for_each(|point| table.serialize((radius_of(point), neutrons[point].density, protons[point].density)))
    }));
    tables
}

/// How many have converged, and their root mean square difference from the measured binding.
fn tally(set: &NuclideSet, outcomes: &[Outcome]) -> (usize, f64) {
    let converged = set.nuclides.iter().zip(outcomes).filter(|(_, outcome)| outcome.status() == Status::Converged);
    let squares: Vec<f64> =
        converged.map(|(nuclide, outcome)| (outcome.binding() - nuclide.measured_binding).powi(2)).collect();
    (squares.len(), (squares.iter().sum::<f64>() / squares.len() as f64).sqrt())
}

pub fn metrics(set: &NuclideSet, state: &State) -> Metrics {
    let outcomes = NucleiState::of(state).outcomes();
    let count = |reported| outcomes.iter().filter(|outcome| ReportedStatus::of(outcome) == reported).count();
    let (converged, rms) = tally(set, &outcomes);
    let figures = match set.cloud() {
        Some(_) => json!(Row::new(&set.nuclides[0], &outcomes[0])),
        None => json!({
            "nuclei": outcomes.len(),
            "converged": converged,
            "unbound": count(ReportedStatus::Unbound),
            "failed": count(ReportedStatus::Stalled) + count(ReportedStatus::Diverged),
            "iterations": outcomes.iter().map(|outcome| outcome.iterations as u32).max(),
            "rms_difference_mev": rms,
        }),
    };
    let mut metrics = figures.as_object().cloned().unwrap_or_default();
    if set.cloud().is_some() && outcomes[0].binding().is_finite() {
        metrics.extend(
            ENERGY_TERMS.iter().zip(outcomes[0].terms).map(|(name, term)| (format!("{name}_mev"), json!(term))),
        );
    }
    metrics.insert("precision".into(), json!(NucleiState::of(state).precision().name()));
    metrics
}

pub fn readings(set: &NuclideSet, state: &State) -> Vec<String> {
    let (mut lines, outcome) =
        (vec![format!("Computed in {}", NucleiState::of(state).precision().name())], NucleiState::of(state).outcome(0));
    if set.cloud().is_some() && outcome.binding().is_finite() {
        let ([neutron, proton], charge) = (outcome.radii, charge_radius(&outcome));
        lines.push(format!("Radii in fm: protons {proton:.3}, neutrons {neutron:.3}, charge {charge:.3}"));
        lines.push(format!("Last change of density: {:.1e}", outcome.change));
    }
    lines
}

pub fn verdict(set: &NuclideSet, state: &State) -> Verdict {
    let outcomes = NucleiState::of(state).outcomes();
    if set.cloud().is_some() {
        let (Nuclide { name, measured_binding: measured, .. }, outcome) = (&set.nuclides[0], &outcomes[0]);
        let measured = if measured.is_nan() { String::new() } else { format!(" (measured: {measured:.2})") };
        let figure = format!(
            "{name}: binding energy {:.2} MeV{measured}, at iteration {}.",
            outcome.binding(),
            outcome.iterations
        );
        let finding = if outcome.binding().is_finite() { figure } else { name.clone() };
        return Verdict { finding: Some(finding), warnings: warnings(&set.nuclides[..1], &outcomes) };
    }
    let (converged, rms) = tally(set, &outcomes);
    let difference =
        if converged > 0 { format!(", {rms:.2} MeV rms from the measured binding") } else { String::new() };
    let finding = format!("{converged} of {} have converged{difference}.", outcomes.len());
    Verdict { finding: Some(finding), warnings: warnings(&set.nuclides, &outcomes) }
}

/// One for each kind of trouble, which names its first nucleus.
fn warnings(nuclides: &[Nuclide], outcomes: &[Outcome]) -> Vec<String> {
    let warning = |reported| {
        let mut troubled = nuclides.iter().zip(outcomes).filter(|(_, outcome)| ReportedStatus::of(outcome) == reported);
        let (first, outcome) = troubled.next()?;
        let trouble = match reported {
            ReportedStatus::Stalled => format!("did not converge in {MAX_ITERATIONS} iterations, and may be unbound"),
            ReportedStatus::Diverged => "diverged: with these Skyrme parameters its density collapses".to_owned(),
            _ => format!("is unbound: {}", unbound_reason(outcome)?),
        };
        let others = Some(troubled.count()).filter(|&others| others > 0);
        Some(format!(
            "{} {trouble}{}",
            first.name,
            others.map_or(String::new(), |others| format!(" ({others} more like it)"))
        ))
    };
    [ReportedStatus::Diverged, ReportedStatus::Stalled, ReportedStatus::Unbound]
        .into_iter()
        .filter_map(warning)
        .collect()
}
