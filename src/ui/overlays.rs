//! The user's own curves over a scene's plots.

use crate::model::Curve;

/// Curves from a file, and the title of the plot that they lie over.
#[derive(Clone)]
pub struct Overlay {
    pub plot: &'static str,
    pub curves: Vec<Curve>,
}

/// All of the user's overlays. Each belongs to a plot's title rather than to a run, so it outlasts a restart.
#[derive(Clone, Default)]
pub struct Overlays(Vec<Overlay>);

impl Overlays {
    /// Adds `overlay` in place of whatever lies over the same plot.
    pub fn add(&mut self, overlay: Overlay) {
        self.remove(overlay.plot);
        self.0.push(overlay);
    }

    pub(super) fn remove(&mut self, plot: &str) {
        self.0.retain(|overlay| overlay.plot != plot);
    }

    /// The curves over the plot with the title `plot`.
    pub(super) fn curves_for(&self, plot: &str) -> &[Curve] {
        self.0.iter().find(|overlay| overlay.plot == plot).map_or(&[], |overlay| &overlay.curves)
    }
}
