//! The user's own curves over a scene's plots.

use crate::model::Curve;

/// Curves from a file, and the title of the plot that they lie over.
#[derive(Clone)]
pub struct Overlay {
    pub plot: &'static str,
    pub curves: Vec<Curve>,
}

/// They stay for as long as the scene has a plot of that title, so they outlast a restart.
#[derive(Clone, Default)]
pub struct Overlays(Vec<Overlay>);

impl Overlays {
    /// Replaces whatever lies over the same plot.
    pub fn add(&mut self, overlay: Overlay) {
        self.remove(overlay.plot);
        self.0.push(overlay);
    }

    pub(super) fn remove(&mut self, plot: &str) {
        self.0.retain(|overlay| overlay.plot != plot);
    }

    pub(super) fn over(&self, plot: &str) -> &[Curve] {
        self.0.iter().find(|overlay| overlay.plot == plot).map_or(&[], |overlay| &overlay.curves)
    }
}
