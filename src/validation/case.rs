//! A validation case, and what it is run on.

use std::path::Path;

use anyhow::Result;

use super::check::Check;
use crate::gpu::Gpu;
use crate::select::Backend;

/// A named set of checks.
pub struct Case {
    pub name: &'static str,
    pub run: fn(&Validation) -> Result<Vec<Check>>,
    /// Whether the case uses [`Validation::input`].
    pub takes_input: bool,
    /// Whether the case takes minutes on a small CPU, and so runs only if it is named or a hardware GPU takes it.
    pub is_long: bool,
}

impl Case {
    /// A case that takes no input file.
    pub const fn new(name: &'static str, run: fn(&Validation) -> Result<Vec<Check>>) -> Self {
        Self { name, run, takes_input: false, is_long: false }
    }

    pub const fn long(name: &'static str, run: fn(&Validation) -> Result<Vec<Check>>) -> Self {
        Self { is_long: true, ..Self::new(name, run) }
    }
}

/// What a case runs on.
#[derive(Clone, Copy)]
pub struct Validation<'a> {
    pub gpu: Option<&'a Gpu>,
    /// The backends whose physics is checked. Agreement with serial is checked on all that exist.
    pub backends: &'a [Backend],
    /// A file for the cases that take one, in place of their built-in input.
    pub input: Option<&'a Path>,
    /// A folder of other people's measurements, which the project does not ship.
    pub data: Option<&'a Path>,
}

impl Validation<'_> {
    /// The parallel backend is compared with serial on so many threads, however many cores there are.
    pub const COMPARED_THREADS: usize = 3;
    /// A validation with no GPU, which checks the physics on the parallel backend.
    pub const CPU: Validation<'static> =
        Validation { gpu: None, backends: &[Backend::Parallel], input: None, data: None };

    /// The last of the backends, which is the fastest. A long case runs on that alone.
    pub fn fastest_backend(&self) -> Backend {
        self.backends.last().copied().unwrap_or(Backend::Parallel)
    }

    /// The checks of each backend whose physics is asked for.
    pub fn on_each(&self, checks: impl Fn(Backend) -> Result<Vec<Check>>) -> Result<Vec<Check>> {
        Ok(self.backends.iter().map(|&backend| checks(backend)).collect::<Result<Vec<_>>>()?.concat())
    }
}

#[cfg(test)]
impl Validation<'_> {
    /// A validation that checks the physics on `gpu`.
    pub fn on(gpu: &Gpu) -> Validation<'_> {
        Validation { gpu: Some(gpu), backends: &[Backend::Gpu], input: None, data: None }
    }

    /// Runs a case, and fails the test on any miss.
    pub fn assert_passes(&self, case: fn(&Validation) -> Result<Vec<Check>>) {
        let checks = case(self).unwrap();
        assert!(!checks.is_empty());
        assert!(checks.iter().all(Check::passed), "{:?}: {checks:#?}", self.input);
    }
}
