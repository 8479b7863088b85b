//! Backs up paint that the user has not saved, so that no crash or change of scene loses it.
//!
//! A backup is a scene file in Tandem's own folder. It is deleted when the user saves or discards the paint.

use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::messages::warn;
use super::saving::scene_as_seen;
use crate::controller::Controller;
use crate::model::{Change, ChangeSource, Scene, Timeline, config_folder};
use crate::store;
use crate::ui::Panels;

/// Paint is backed up this long after it was made, so that a crash loses little and a drag writes little.
const BACKUP_DELAY: Duration = Duration::from_secs(1);
/// The menu lists this many of the latest backups.
const MAX_LISTED_BACKUPS: usize = 8;

/// A hash that identifies a painting by its dabs, whatever the steps at which they were made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct PaintId(u64);

impl PaintId {
    /// The id of the running scene's paint. `None` unless the user has painted in this run of the program.
    pub fn of_current_run(controller: &Controller) -> Option<Self> {
        Self::of_timeline(&controller.run()?.scene().timeline)
    }

    fn of_timeline(timeline: &Timeline) -> Option<Self> {
        let mut hasher = rustc_hash::FxHasher::default();
        let mut has_user_paint = false;
        for timed in timeline.all() {
            if let Change::Paint(dab) = timed.change {
                (dab.tool, dab.radius.to_bits(), dab.centre.to_array().map(f64::to_bits)).hash(&mut hasher);
                has_user_paint |= timed.source == ChangeSource::User;
            }
        }
        has_user_paint.then(|| Self(hasher.finish()))
    }
}

/// The paint on one model, and where its backup is.
struct Painting {
    id: PaintId,
    scene: Scene,
    backup: Option<PathBuf>,
    /// When the backup has to be brought up to date.
    backup_due: Option<Instant>,
}

impl Painting {
    /// Saves the scene over the painting's backup, or as a new file in `folder` if it has none yet.
    fn write_backup(&mut self, folder: &Path) -> Result<()> {
        let path = match self.backup.take() {
            Some(path) => path,
            None => store::reserve_numbered(folder, &backup_name(&self.scene), ".toml")?,
        };
        store::save_scene(self.backup.insert(path), &self.scene)
    }
}

/// The stem of a backup's file name: the scene's name, and its model's if that is a file.
fn backup_name(scene: &Scene) -> String {
    match scene.input.as_deref().and_then(|input| input.file_stem()) {
        Some(model) => format!("{}-{}", scene.name, model.display()),
        None => scene.name.clone(),
    }
}

#[derive(Default)]
pub struct UnsavedPaint {
    /// The folder for backups. With none, no backups are made.
    folder: Option<PathBuf>,
    painting: Option<Painting>,
    /// The backups of paint that is no longer shown, to be used again if an undo brings that paint back.
    earlier_backups: Vec<(PaintId, PathBuf)>,
    /// The paint that the user has saved last.
    last_saved: Option<PaintId>,
    /// The controller's generation and the number of changes when the paint was last looked at.
    last_seen: (u64, usize),
}

impl UnsavedPaint {
    /// Finds the folder for backups, and lists the latest ones in the panels' menu.
    pub fn open(panels: &mut Panels) -> Self {
        let unsaved = Self { folder: config_folder().map(|folder| folder.join("unsaved")), ..Self::default() };
        panels.unsaved_paint = unsaved.latest_backups();
        unsaved
    }

    /// The paths of the most recently written backups, newest first.
    fn latest_backups(&self) -> Vec<PathBuf> {
        let Some(folder) = &self.folder else { return Vec::new() };
        let Ok(entries) = std::fs::read_dir(folder) else { return Vec::new() };

        let mut backups = Vec::new();
        for entry in entries.flatten() {
            let path = entry.path();
            if store::has_extension(&path, "toml")
                && let Ok(modified) = entry.metadata().and_then(|metadata| metadata.modified())
            {
                backups.push((modified, path));
            }
        }
        backups.sort();
        backups.into_iter().rev().take(MAX_LISTED_BACKUPS).map(|(_, path)| path).collect()
    }

    /// Whether the running scene has paint that is in no file of the user's.
    pub fn exists(&self) -> bool {
        self.painting.is_some()
    }

    /// When [`Self::update`] should be called again, if there is something to back up.
    pub fn backup_due(&self) -> Option<Instant> {
        self.painting.as_ref()?.backup_due
    }

    /// Notices changes to the running scene's paint, and writes the backup when that is due.
    pub fn update(&mut self, controller: &Controller, panels: &mut Panels) {
        let Some(run) = controller.run() else { return };
        let seen = (controller.generation(), run.scene().timeline.all().len());
        if seen != self.last_seen {
            self.last_seen = seen;
            let id = PaintId::of_current_run(controller);
            if id.is_some() && id == self.last_saved {
                self.discard(panels);
            } else if let Some(id) = id
                && let Some(scene) = scene_as_seen(controller, panels)
            {
                self.track(id, scene, panels);
            } else {
                self.set_aside(panels);
            }
        }

        if self.backup_due().is_some_and(|due| due <= Instant::now()) {
            self.back_up_now(panels);
        }
    }

    /// Makes the paint `id` on `scene` the current painting, and schedules its backup. Each model has its own backup.
    fn track(&mut self, id: PaintId, scene: Scene, panels: &mut Panels) {
        let is_same_model =
            |painting: &Painting| painting.scene.name == scene.name && painting.scene.input == scene.input;
        if !self.painting.as_ref().is_some_and(is_same_model) {
            self.set_aside(panels);
        }

        let backup_due = self.backup_due().unwrap_or_else(|| Instant::now() + BACKUP_DELAY);
        let backup = match self.painting.take() {
            Some(painting) => painting.backup,
            None => self.take_earlier_backup(id),
        };
        self.painting = Some(Painting { id, scene, backup, backup_due: Some(backup_due) });
    }

    /// Writes the current painting's backup one last time, and stops tracking that painting.
    fn set_aside(&mut self, panels: &mut Panels) {
        let backup = self.back_up_now(panels);
        if let Some(painting) = self.painting.take()
            && let Some(backup) = backup
        {
            self.earlier_backups.push((painting.id, backup));
        }
    }

    fn take_earlier_backup(&mut self, id: PaintId) -> Option<PathBuf> {
        let index = self.earlier_backups.iter().position(|(earlier, _)| *earlier == id)?;
        let (_, backup) = self.earlier_backups.remove(index);
        Some(backup)
    }

    /// Brings the backup up to date, and returns its path.
    pub fn back_up_now(&mut self, panels: &mut Panels) -> Option<PathBuf> {
        let folder = self.folder.as_ref()?;
        let painting = self.painting.as_mut()?;
        if painting.backup_due.take().is_some()
            && let Err(error) = painting.write_backup(folder).context("no copy of the paint is kept, so save the scene")
        {
            warn(panels, &format!("{error:#}"));
        }

        let backup = painting.backup.clone();
        panels.unsaved_paint = self.latest_backups();
        backup
    }

    /// Notes that the paint `id` is now in a file of the user's.
    pub fn note_saved(&mut self, id: PaintId, panels: &mut Panels) {
        self.last_saved = Some(id);
        if self.painting.as_ref().is_some_and(|painting| painting.id == id) {
            self.discard(panels);
        }
    }

    /// Stops tracking the current painting, and deletes its backup.
    pub fn discard(&mut self, panels: &mut Panels) {
        if let Some(backup) = self.painting.take().and_then(|painting| painting.backup) {
            // A backup that cannot be deleted does no harm.
            let _ = std::fs::remove_file(backup);
            panels.unsaved_paint = self.latest_backups();
        }
    }
}
