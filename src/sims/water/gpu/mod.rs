//! Water on the GPU. `kernels` lists the stages of a time step, each of which is a file in `shaders/water/`.

mod array_layout;
mod body_buffers;
mod body_kernels;
mod buffers;
mod device_clock;
mod kernel_builder;
mod kernels;
mod samples;
mod stepper;
#[cfg(test)]
mod tests;

pub use array_layout::cell_starts_len;
pub use body_buffers::distances_len;
pub use stepper::GpuWater;
