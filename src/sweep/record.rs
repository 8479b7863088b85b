//! How one run of a sweep stands. It is kept as JSON beside the run's folder, and is written after that folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::measure::Statistics;
use super::plan::PlannedRun;
use crate::model::Metrics;
use crate::select::Backend;
use crate::store::{AtomicFile, IfExists, prepare_file};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Waiting,
    /// Its folder has a checkpoint to go on from.
    Unfinished,
    Done,
    Failed,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Record {
    pub status: Status,
    pub error: Option<String>,
    /// The backend that the run was last on.
    pub backend: Option<Backend>,
    pub steps: Option<u64>,
    pub sim_time: Option<f64>,
    /// The wall seconds of stepping, in all the sittings that the run has taken.
    pub wall_s: Option<f64>,
    pub metrics: Metrics,
    pub series: BTreeMap<String, Statistics>,
    pub warnings: Vec<String>,
}

fn path(folder: &Path, run: &PlannedRun) -> PathBuf {
    folder.join(format!("{}.json", run.folder))
}

impl Record {
    /// The record of `run` in the sweep's `folder`. A run whose record or results are gone is waiting.
    pub fn read(folder: &Path, run: &PlannedRun) -> Self {
        let stored = std::fs::read(path(folder, run)).ok().and_then(|json| serde_json::from_slice::<Self>(&json).ok());
        stored.filter(|record| record.status == Status::Failed || folder.join(&run.folder).is_dir()).unwrap_or_default()
    }

    pub fn write(&self, folder: &Path, run: &PlannedRun) -> Result<()> {
        let path = path(folder, run);
        prepare_file(&path)?;
        AtomicFile::with(&path, |out| Ok(serde_json::to_writer_pretty(out, self)?))?.commit(IfExists::Replace)?;
        Ok(())
    }
}
