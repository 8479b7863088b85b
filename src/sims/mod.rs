//! The simulations. They never import each other, and nothing else asks which one is running.

mod fields;
/// The worked example. Only its test builds it, and it is not in [`SIMULATIONS`].
#[cfg(test)]
mod growth;
mod kernels;
mod nuclei;
mod planets;
mod spiking;
#[cfg(test)]
mod tests;
mod water;

pub use self::fields::find_modes;
use crate::model::{Scene, Simulation, built_in_names};
use crate::validation::Case;

/// Every simulation that a scene can name.
pub static SIMULATIONS: &[&dyn Simulation] = &[
    &water::Water,
    &fields::Heat,
    &fields::Turing,
    &fields::Reaction,
    &fields::Markov,
    &fields::Geodesic,
    &fields::Modes,
    &fields::Hodge,
    &spiking::BRUNEL,
    &spiking::CUBA,
    &spiking::COBA,
    &spiking::MICROCIRCUIT,
    &spiking::IZHIKEVICH,
    &spiking::STDP,
    &spiking::BURST,
    &spiking::Connectome,
    &spiking::Custom,
    &planets::IMPACT,
    &planets::PLANET,
    &planets::POLYTROPE,
    &planets::EVRARD,
    &nuclei::DEFORMED_NUCLEUS,
    &nuclei::DEFORMED_CHART,
    &nuclei::NUCLEUS,
    &nuclei::CHART,
    &kernels::VECTOR,
    &kernels::MATMUL,
    &kernels::EIGH,
];

/// The cases of `tandem validate`, by family.
pub static VALIDATION_CASES: &[&[Case]] = &[
    water::validate::CASES,
    fields::cases::CASES,
    spiking::validate::CASES,
    planets::validate::CASES,
    nuclei::validate::CASES,
    kernels::cases::CASES,
];

/// Every built-in scene, in the registry's order of simulations.
pub fn built_in_scenes() -> anyhow::Result<Vec<Scene>> {
    let mut scenes: Vec<Scene> =
        built_in_names().into_iter().map(|name| Scene::built_in(name, SIMULATIONS)).collect::<Result<_, _>>()?;
    scenes.sort_by_key(|scene| SIMULATIONS.iter().position(|known| known.info().name == scene.simulation.info().name));
    Ok(scenes)
}

/// One scene for each family of work, as calibration and the report time them.
pub fn calibration_scenes() -> anyhow::Result<Vec<Scene>> {
    Ok(built_in_scenes()?.into_iter().filter(|scene| scene.sweep_sizes.is_some()).collect())
}

/// The scenes of the built-in tour. Nuclei are left out, since only a few of them are quick enough to race.
pub fn toured_scenes() -> anyhow::Result<Vec<Scene>> {
    let suits_a_talk = |scene: &Scene| scene.is_showcase && scene.simulation.info().family != nuclei::FAMILY;
    Ok(calibration_scenes()?.into_iter().filter(suits_a_talk).collect())
}
