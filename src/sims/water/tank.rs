//! The tank: all of a run that does not change, which every stepper shares.

use anyhow::{Result, ensure};

use super::clock::Clock;
use super::constants::Constants;
use super::description::description;
use super::lattice::Lattice;
use super::layout::Layout;
use super::measure::{Instrument, warnings_for_probes_outside};
use super::obstacles::Obstacles;
use super::particle::Particle;
use super::{rounding, state};
use crate::error::ErrorKind;
use crate::model::{Fingerprint, Frame, Object, Params, PointMaterial, RunDescription, Scene, State, Task, Values};

/// Particles and cells are numbered with 32 bits.
const MAX_INDEX: f64 = i32::MAX as f64 / 2.0;
/// A drawn sphere's radius in spacings. A little over a half closes the gaps of the lattice.
const DRAWN_RADIUS: f32 = 0.58;

pub struct Tank {
    pub lattice: Lattice,
    pub obstacles: Obstacles,
    /// The instrument of each probe.
    pub instruments: Vec<Instrument>,
    /// The constants that follow from the geometry. Those that depend on live parameters are zero.
    pub geometry: Constants,
    pub seed: u32,
    pub description: RunDescription,
}

impl Tank {
    pub fn new(scene: &Scene, task: &Task) -> Result<Self> {
        let layout = Layout::read(scene)?;
        let lattice = Lattice::new(scene, &layout);
        if lattice.cell_count().max(lattice.max_particle_count()) > MAX_INDEX {
            let message = "the tank has too many particles or cells to number; lower the size or shrink the tank";
            return Err(ErrorKind::TooLarge.usage_error(message));
        }
        let rounding_warnings = rounding::check(scene, &layout)?;

        let obstacles = Obstacles::new(scene, &layout, &lattice, task)?;
        let particle_count = obstacles.open_water_sites(&lattice).count();
        ensure!(particle_count > 0, "{}: the obstacles leave no room for water; move or shrink them", scene.name);

        let geometry = Constants::from_geometry(&lattice, particle_count, &obstacles, &layout.probes);
        let instruments =
            layout.probes.iter().map(|probe| Instrument::new(probe, &lattice, &obstacles, &geometry)).collect();

        let mut description = description(scene, &layout, &lattice, &obstacles, &geometry.with_params(&scene.params));
        description.input.warnings.extend(warnings_for_probes_outside(&layout.probes, &lattice));
        description.input.warnings.extend(rounding_warnings);
        Ok(Self { lattice, obstacles, instruments, geometry, seed: scene.seed, description })
    }

    pub fn constants(&self, params: &Params) -> Constants {
        self.geometry.with_params(params)
    }

    /// The number of water particles.
    pub fn particle_count(&self) -> usize {
        self.geometry.particle_count as usize
    }

    /// The radius in metres of the sphere that a particle is drawn and picked as.
    pub fn drawn_radius(&self) -> f32 {
        DRAWN_RADIUS * self.geometry.spacing
    }

    /// Makes a state of this tank from `particles`, which may come in any order.
    pub fn pack(&self, clock: Clock, particles: impl ExactSizeIterator<Item = Particle>) -> State {
        self.fingerprint().add_to(state::pack(clock, particles))
    }

    /// The hash of the obstacles' files, which keeps a checkpoint from being continued round another mesh.
    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint {
            array_name: "obstacles",
            hash: self.obstacles.fingerprint,
            mismatch_message: "an obstacle's file has changed since it was saved",
        }
    }

    /// What to draw, given the phase of the tank's motion, and the particles' positions and field values.
    pub fn frame(&self, constants: &Constants, phase: u32, positions: Values, fields: [Values; 3]) -> Frame {
        let mut objects = Vec::new();
        if let Some(surface) = &self.obstacles.surface {
            objects.push(Object::solid(surface));
        }
        let look = PointMaterial::Liquid { spacing: constants.spacing };
        objects.push(Object::points(positions, self.particle_count(), self.drawn_radius(), look));
        objects.push(Object::tank());
        Frame {
            objects,
            fields: fields.into(),
            world_from_frame: constants.motion.pose(phase, constants.tank_size),
            ..Frame::default()
        }
    }
}
