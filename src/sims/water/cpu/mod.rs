//! Water on the CPU. `stepper` lists the stages of a time step, and is the place to start reading.

mod boundary;
mod clusters;
mod contents;
mod equations;
mod exchange;
mod integration;
mod neighbours;
mod stepper;

pub use contents::loads_in;
pub use stepper::CpuWater;

/// Threads share out the particles in chunks of this many.
const PARTICLES_PER_CHUNK: usize = 256;
