//! Water on the CPU. `stepper` lists the stages of a time step, and is the place to start reading.

mod clusters;
mod equations;
mod integration;
mod stepper;

pub use stepper::CpuWater;
