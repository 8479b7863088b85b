//! Paint that the user has not saved. A copy of its scene waits in Tandem's own folder, so no crash or change loses it.

use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::messages::warn;
use super::saving::scene_as_seen;
use crate::controller::Controller;
use crate::model::{Change, Scene, Source, Timeline, config_folder};
use crate::store;
use crate::ui::Panels;

/// Paint is copied this long after it was made, so that a crash loses little and a drag writes little.
const COPY_DELAY: Duration = Duration::from_secs(1);
/// The menu lists so many of the latest copies.
const MAX_LISTED: usize = 8;

/// Tells one painting from another, at whichever steps its dabs were made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct PaintId(u64);

impl PaintId {
    /// `None` unless the user has painted in this run of the program.
    pub fn of(timeline: &Timeline) -> Option<Self> {
        let mut hasher = rustc_hash::FxHasher::default();
        let mut has_own = false;
        for timed in timeline.all() {
            if let Change::Paint(dab) = timed.change {
                (dab.tool, dab.radius.to_bits(), dab.centre.to_array().map(f64::to_bits)).hash(&mut hasher);
                has_own |= timed.source == Source::User;
            }
        }
        has_own.then(|| Self(hasher.finish()))
    }
}

/// The paint on one model, and where its copy is.
struct Painting {
    id: PaintId,
    scene: Scene,
    copy: Option<PathBuf>,
    /// When the copy has to be brought up to date.
    due: Option<Instant>,
}

/// The scene's name, and its model's if that is a file.
fn copy_name(scene: &Scene) -> String {
    match scene.input.as_deref().and_then(|input| input.file_stem()) {
        Some(model) => format!("{}-{}", scene.name, model.display()),
        None => scene.name.clone(),
    }
}

#[derive(Default)]
pub struct UnsavedPaint {
    /// With none, no copies are made.
    folder: Option<PathBuf>,
    painting: Option<Painting>,
    /// The copies of paint that the window has left, in case an undo brings it back.
    left: Vec<(PaintId, PathBuf)>,
    /// The paint that the user has saved last.
    saved: Option<PaintId>,
    /// The controller's generation and the number of changes when the paint was last looked at.
    last_seen: (u64, usize),
}

impl UnsavedPaint {
    pub fn open(panels: &mut Panels) -> Self {
        let unsaved = Self { folder: config_folder().map(|folder| folder.join("unsaved")), ..Self::default() };
        panels.unsaved_paint = unsaved.latest_copies();
        unsaved
    }

    fn latest_copies(&self) -> Vec<PathBuf> {
        let entries = self.folder.iter().flat_map(std::fs::read_dir).flatten().flatten();
        let mut copies: Vec<_> =
            entries.filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path()))).collect();
        copies.retain(|(_, path)| store::has_extension(path, "toml"));
        copies.sort();
        copies.into_iter().rev().take(MAX_LISTED).map(|(_, path)| path).collect()
    }

    /// Whether the running scene has paint that is in no file of the user's.
    pub fn exists(&self) -> bool {
        self.painting.is_some()
    }

    /// When [`Self::update`] should be called again, if there is something to copy.
    pub fn due(&self) -> Option<Instant> {
        self.painting.as_ref()?.due
    }

    pub fn update(&mut self, controller: &Controller, panels: &mut Panels) {
        let Some(run) = controller.run() else { return };
        let seen = (controller.generation(), run.scene().timeline.all().len());
        if std::mem::replace(&mut self.last_seen, seen) != seen {
            let id = PaintId::of(&run.scene().timeline);
            if id.is_some() && id == self.saved {
                self.discard(panels);
            } else {
                let present = id.and_then(|id| Some((id, scene_as_seen(controller, panels)?)));
                self.follow(present, panels);
            }
        }
        if self.due().is_some_and(|due| due <= Instant::now()) {
            self.copy_now(panels);
        }
    }

    fn follow(&mut self, present: Option<(PaintId, Scene)>, panels: &mut Panels) {
        let is_same_model = |painting: &Painting| {
            present
                .as_ref()
                .is_some_and(|(_, scene)| (&scene.name, &scene.input) == (&painting.scene.name, &painting.scene.input))
        };
        if !self.painting.as_ref().is_some_and(is_same_model) {
            let copy = self.copy_now(panels);
            self.left.extend(self.painting.take().map(|painting| painting.id).zip(copy));
        }
        let Some((id, scene)) = present else { return };
        let (copy, due) = match self.painting.take() {
            Some(painting) => (painting.copy, painting.due),
            None => (self.left.extract_if(.., |(left, _)| *left == id).next().map(|(_, copy)| copy), None),
        };
        self.painting = Some(Painting { id, scene, copy, due: due.or(Some(Instant::now() + COPY_DELAY)) });
    }

    /// Brings the copy up to date, and gives its path.
    pub fn copy_now(&mut self, panels: &mut Panels) -> Option<PathBuf> {
        let (folder, painting) = self.folder.as_ref().zip(self.painting.as_mut())?;
        if painting.due.take().is_some() {
            let mut write = || -> Result<()> {
                let path = match painting.copy.take() {
                    Some(path) => path,
                    None => store::reserve_numbered(folder, &copy_name(&painting.scene), ".toml")?,
                };
                store::save_scene(painting.copy.insert(path), &painting.scene)
            };
            if let Err(error) = write().context("no copy of the paint is kept, so save the scene") {
                warn(panels, &format!("{error:#}"));
            }
        }
        let copy = painting.copy.clone();
        panels.unsaved_paint = self.latest_copies();
        copy
    }

    /// Notes that the paint `id` is now in a file of the user's.
    pub fn note_saved(&mut self, id: PaintId, panels: &mut Panels) {
        self.saved = Some(id);
        if self.painting.as_ref().is_some_and(|painting| painting.id == id) {
            self.discard(panels);
        }
    }

    /// Deletes the copy of the present paint.
    pub fn discard(&mut self, panels: &mut Panels) {
        if let Some(copy) = self.painting.take().and_then(|painting| painting.copy) {
            // One that stays does no harm.
            let _ = std::fs::remove_file(copy);
            panels.unsaved_paint = self.latest_copies();
        }
    }
}
