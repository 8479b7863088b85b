//! What the two solvers' BCS pairing has in common: the window that it acts in, and one level's occupation.
//! `nuclei/pairing.wgsl` does the same on the GPU.

/// The window has fallen to half at this many MeV above the Fermi level.
pub const PAIRING_WINDOW: f64 = 5.0;
/// The width in MeV over which the window fades out.
pub const WINDOW_DIFFUSENESS: f64 = 0.5;
/// Levels more than this many MeV above the Fermi level are left empty. They would hold under 1e-10 of a particle.
pub const WINDOW_CUTOFF: f64 = 15.0;

/// `value` for a level well within the window, fading to zero as its `height` above the Fermi level leaves that.
pub fn windowed(value: f64, height: f64) -> f64 {
    value / (1.0 + libm::exp((height - PAIRING_WINDOW) / WINDOW_DIFFUSENESS))
}

/// A level of the BCS state.
pub struct PairedLevel {
    /// The quasiparticle energy, in MeV.
    pub energy: f64,
    /// The smaller of u² and v².
    pub smaller_amplitude: f64,
    /// v², from 0 for an empty level to 1 for a full one.
    pub occupation: f64,
}

impl PairedLevel {
    /// A level at `height` above the Fermi level, with its own `gap`.
    pub fn new(height: f64, gap: f64) -> Self {
        let energy = (height * height + gap * gap).sqrt();
        // This form does not cancel.
        let smaller_amplitude = gap * gap / (2.0 * energy * (energy + height.abs()));
        let occupation = if height > 0.0 { smaller_amplitude } else { 1.0 - smaller_amplitude };
        Self { energy, smaller_amplitude, occupation }
    }
}
