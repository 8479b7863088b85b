//! Water on the GPU. `kernels` lists the stages of a time step, each of which is a file in `shaders/water/`.

mod buffers;
mod kernels;
mod stepper;
#[cfg(test)]
mod tests;

pub use buffers::cell_starts_len;
pub use stepper::GpuWater;
