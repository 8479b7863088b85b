//! Keeping track of the shaders that are being compiled, which can take seconds, so that the window can name them.

use std::time::Instant;

use anyhow::Result;

use super::Gpu;
use crate::error::lock;

impl Gpu {
    /// Runs `create`, which makes the pipeline of the shader at `path`, within error scopes.
    pub fn compile<T>(&self, path: &'static str, create: impl FnOnce() -> Result<T>) -> Result<T> {
        let started = Instant::now();
        lock(&self.compiling).push(path);
        let pipeline = self.with_error_scopes(create);

        let mut compiling = lock(&self.compiling);
        if let Some(index) = compiling.iter().position(|other| *other == path) {
            compiling.remove(index);
        }
        log::debug!("compiled {path} in {:.3} s", started.elapsed().as_secs_f64());
        pipeline
    }

    /// The path of the shader that some thread has been compiling for longest, if any is being compiled.
    pub fn shader_being_compiled(&self) -> Option<&'static str> {
        lock(&self.compiling).first().copied()
    }
}
