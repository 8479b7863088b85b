//! The files that sum up a parameter sweep. They are replaced as its runs end, and those of another sweep are kept.

use std::path::Path;

use anyhow::Result;

use super::atomic::{Backup, IfExists};
use super::chart::sweep_svg;
use super::lock::FolderLock;
use super::results_folder::ResultsFolder;
use super::tables::write_csv;
use crate::model::{Scene, Simulation, SweepChart, Table};

const CHART_FILE: &str = "sweep.svg";
/// Lists the folders of the runs, and so tells this sweep from another.
const RUNS_FILE: &str = "sweep-runs.txt";

/// The folder of a sweep, locked against other processes until it is dropped.
pub struct SweepFolder(ResultsFolder);

impl SweepFolder {
    pub const TABLE_FILE: &str = "sweep.csv";

    /// Creates the folder if need be, and waits while another process writes to it.
    pub fn open(
        path: &Path,
        scene: &Scene,
        if_exists: IfExists,
        simulations: &'static [&'static dyn Simulation],
    ) -> Result<Self> {
        ResultsFolder::open_with(path, scene, if_exists, simulations, || Ok(FolderLock::lock(path))).map(Self)
    }

    pub fn publish(self, run_folders: &[&str], table: &Table, chart: &SweepChart) -> Result<Option<Backup>> {
        let Self(mut folder) = self;
        let runs = run_folders.join("\n") + "\n";
        if folder.read_earlier(RUNS_FILE)?.is_some_and(|earlier| earlier == runs) {
            folder.replace_earlier();
        }
        folder.stage(Self::TABLE_FILE, |out| write_csv(out, table))?;
        folder.stage(CHART_FILE, |out| Ok(out.write_all(sweep_svg(chart).as_bytes())?))?;
        folder.stage(RUNS_FILE, |out| Ok(out.write_all(runs.as_bytes())?))?;
        folder.publish()
    }
}
