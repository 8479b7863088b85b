//! Giving each backend of a race its run, or the reason why it can have none.

use anyhow::Result;

use crate::memory::check_headroom;
use crate::model::RaceSettings;
use crate::run::Run;
use crate::select::Backend;

/// The host memory of one more run of a built scene, as a fraction of what the scene needs in all.
const MEMORY_FRACTION_PER_RUN: f64 = 0.6;

/// A backend that was asked to race and cannot.
pub(super) struct Absentee {
    pub backend: Backend,
    pub reason: String,
}

/// The host memory that a copy of `run` takes on `backend`, in bytes.
fn bytes_for_copy(run: &Run, backend: Backend) -> f64 {
    let shares_memory = backend == Backend::Gpu && run.machine().has_shared_memory();
    let on_device = if shares_memory { run.scene().simulation.info().gpu_memory_factor } else { 0.0 };
    run.description().bytes_needed(run.scene()) * (MEMORY_FRACTION_PER_RUN + on_device)
}

/// Whether the memory holds a second run like `run`.
pub(super) fn has_room_for_copy(run: &Run) -> bool {
    check_headroom("a lane's scout", bytes_for_copy(run, run.backend()), "").is_ok()
}

/// A run for each lane of `settings` that can have one, all at the checkpoint of `origin`, and the other lanes.
///
/// There is always a run on the CPU, since the scene was given room for one when it opened.
pub(super) fn line_up(origin: Run, settings: RaceSettings) -> (Vec<Run>, Vec<Absentee>) {
    let mut runs = Vec::new();
    let mut absentees = Vec::new();
    // A stepper takes its memory only once a worker has built it, so the system does not know of this yet.
    let mut promised_bytes =
        if origin.max_batch_steps().is_none() { bytes_for_copy(&origin, origin.backend()) } else { 0.0 };
    let mut has_cpu_lane = origin.backend() != Backend::Gpu && settings.has_lane(origin.backend());

    for backend in settings.lanes().filter(|backend| *backend != origin.backend()) {
        let bytes = promised_bytes + bytes_for_copy(&origin, backend);
        let is_first_on_cpu = backend != Backend::Gpu && !has_cpu_lane;
        match fork(&origin, backend, if is_first_on_cpu { 0.0 } else { bytes }) {
            Ok(run) => {
                runs.push(run);
                promised_bytes = bytes;
                has_cpu_lane |= is_first_on_cpu;
            }
            Err(error) => absentees.push(Absentee { backend, reason: format!("{error:#}") }),
        }
    }

    if settings.has_lane(origin.backend()) {
        runs.push(origin);
    }
    runs.sort_by_key(Run::backend);
    (runs, absentees)
}

/// A copy of `origin` on `backend`, if that can run it and the memory has `bytes` to spare.
fn fork(origin: &Run, backend: Backend, bytes: f64) -> Result<Run> {
    if let Some(reason) = origin.machine().unavailable_reason(backend, &**origin.setup()) {
        anyhow::bail!(reason);
    }
    check_headroom("a race with this lane", bytes, "lower the size, or leave out another lane")?;
    origin.fork(backend)
}
