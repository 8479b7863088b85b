//! Writing a simulation to disk: a checkpoint, or the folder of results that `--out` writes.

use std::path::Path;

use anyhow::Result;

use super::error::Error;
use super::simulation::Simulation;
use crate::model::{LogEntry, Snapshot};
use crate::sims::SIMULATIONS;
use crate::store::{Export, IfExists, ResultsFolder, checkpoint, folder_of, prepare_file};
use crate::view::Look;

impl Simulation {
    /// The last checkpoint, to be stored in `folder`. An input that was given as arrays is copied there.
    fn snapshot_for(&self, folder: &Path) -> Result<Snapshot> {
        let mut snapshot = self.run.snapshot().start;
        if let Some(arrays) = &self.arrays {
            snapshot.scene.input = Some(arrays.keep_in(folder)?);
        }
        Ok(snapshot)
    }

    /// Saves a checkpoint, which [`Self::resume`], `tandem run` and the window continue. It replaces an older one.
    pub fn save_checkpoint(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        if !checkpoint::is_checkpoint(path) {
            return Err(Error::bad_input(format!(
                "a checkpoint's name must end in .tandem, but is {}",
                path.display()
            )));
        }
        self.state()?;
        let save = || {
            prepare_file(path)?;
            checkpoint::save(path, &self.snapshot_for(folder_of(path))?)
        };
        save().map_err(Error::from_file)
    }

    /// Writes all that `tandem run --out` does. Earlier results move to `earlier/N`, unless told to `overwrite` them.
    pub fn export(&mut self, folder: impl AsRef<Path>, overwrite: bool) -> Result<(), Error> {
        let path = folder.as_ref();
        self.record_spikes()?;
        let mut summary = self.summarise()?;
        let mut look = Look::for_scene(self.run.scene(), self.run.description());
        if self.run.is_solved() {
            // Only the frame of a solved problem knows the range that its colours span.
            self.fetch_frame()?;
        }
        look.range = self.run.range_of(look.field);

        let mut snapshot = self.snapshot_for(path).map_err(Error::from_file)?;
        snapshot.scene.end = self.last_goal;
        let (setup, timings) = (&**self.run.setup(), self.run.timings());
        let (history, point) = (&self.history, self.resumed_from.as_deref());
        let write = || {
            snapshot.rows_since_resume = history.rows()?.clone();
            let if_exists = if overwrite { IfExists::Replace } else { IfExists::Keep };
            let folder = ResultsFolder::open(path, &snapshot.scene, if_exists, SIMULATIONS)?;
            let mut export = Export::begin(folder, setup, &snapshot, point)?;
            export.logs.append_timings(timings, true)?;
            history.read_events(|events| export.logs.apply([LogEntry::Events(events)]))?;
            export.logs.apply([LogEntry::Checkpoint])?;

            let mut warnings = export.logs.warnings();
            summary.warnings.extend(warnings.clone());
            let kept = export.finish(setup, &snapshot, &summary, &|values| look.colour_of(values))?;
            warnings.extend(kept.map(|kept| kept.to_string()));
            Ok(warnings)
        };
        let warnings = self.machine.install(write).map_err(Error::from_file)?;
        self.warn_all(warnings);
        Ok(())
    }
}
