//! The colour maps: published ones from `colorous`, and three of our own that interpolate between sRGB stops.

use glam::Vec3;

// Ember and Ocean rise steadily in lightness, and start bright enough to show a shape on the dark stage.
const EMBER: [[u8; 3]; 6] =
    [[44, 58, 104], [104, 50, 140], [190, 56, 112], [244, 112, 50], [252, 190, 72], [255, 248, 208]];
const OCEAN: [[u8; 3]; 5] = [[18, 72, 168], [24, 124, 214], [52, 182, 234], [152, 228, 246], [255, 255, 255]];

const BALANCE: [[u8; 3]; 5] = [[26, 84, 190], [96, 170, 232], [228, 226, 220], [244, 152, 84], [200, 48, 42]];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ColourMap {
    #[default]
    Viridis,
    Ember,
    Ocean,
    Inferno,
    Cividis,
    Turbo,
    /// For values either side of zero.
    Balance,
    /// For angles: its two ends are alike.
    Wheel,
}

impl ColourMap {
    pub const ALL: [Self; 8] = [
        Self::Viridis,
        Self::Ember,
        Self::Ocean,
        Self::Inferno,
        Self::Cividis,
        Self::Turbo,
        Self::Balance,
        Self::Wheel,
    ];

    /// The sRGB colour at `level`, from 0 to 1. The renderer and the legend both use this.
    pub fn colour(self, level: f32) -> [u8; 3] {
        let published = |gradient: colorous::Gradient| gradient.eval_continuous(level.into()).into_array();
        match self {
            Self::Viridis => published(colorous::VIRIDIS),
            Self::Inferno => published(colorous::INFERNO),
            Self::Cividis => published(colorous::CIVIDIS),
            Self::Turbo => published(colorous::TURBO),
            Self::Wheel => published(colorous::RAINBOW),
            Self::Balance => interpolate_stops(&BALANCE, level),
            Self::Ember => interpolate_stops(&EMBER, level),
            Self::Ocean => interpolate_stops(&OCEAN, level),
        }
    }
}

/// Interpolates linearly between evenly spaced `stops`, at `level` from 0 to 1.
fn interpolate_stops(stops: &[[u8; 3]], level: f32) -> [u8; 3] {
    let position = level.clamp(0.0, 1.0) * (stops.len() - 1) as f32;
    let below = (position as usize).min(stops.len() - 2);
    let colour_of = |stop: usize| Vec3::from_array(stops[stop].map(f32::from));
    let colour = colour_of(below).lerp(colour_of(below + 1), position - below as f32);
    colour.round().to_array().map(|channel| channel as u8)
}
