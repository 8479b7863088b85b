//! How a frame is coloured: the field, its colour map and its range.

use crate::model::{FieldInfo, FieldKind};

/// Both of our own maps rise steadily in lightness, and start bright enough to show a shape on the dark stage.
const EMBER: [[u8; 3]; 6] =
    [[44, 58, 104], [104, 50, 140], [190, 56, 112], [244, 112, 50], [252, 190, 72], [255, 248, 208]];
const OCEAN: [[u8; 3]; 5] = [[18, 72, 168], [24, 124, 214], [52, 182, 234], [152, 228, 246], [255, 255, 255]];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ColourMap {
    #[default]
    Viridis,
    Ember,
    Ocean,
    Inferno,
    Cividis,
    Turbo,
}

impl ColourMap {
    pub const ALL: [Self; 6] = [Self::Viridis, Self::Ember, Self::Ocean, Self::Inferno, Self::Cividis, Self::Turbo];

    /// The sRGB colour at `level`, from 0 to 1. The renderer and the legend both use this.
    pub fn colour(self, level: f32) -> [u8; 3] {
        let published = |gradient: colorous::Gradient| gradient.eval_continuous(level.into()).into_array();
        match self {
            Self::Viridis => published(colorous::VIRIDIS),
            Self::Inferno => published(colorous::INFERNO),
            Self::Cividis => published(colorous::CIVIDIS),
            Self::Turbo => published(colorous::TURBO),
            Self::Ember => between_stops(&EMBER, level),
            Self::Ocean => between_stops(&OCEAN, level),
        }
    }
}

fn between_stops(stops: &[[u8; 3]], level: f32) -> [u8; 3] {
    let position = level.clamp(0.0, 1.0) * (stops.len() - 1) as f32;
    let below = (position as usize).min(stops.len() - 2);
    let [low, high] = [below, below + 1].map(|stop| glam::Vec3::from_array(stops[stop].map(f32::from)));
    low.lerp(high, position - below as f32).round().to_array().map(|channel| channel as u8)
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Look {
    /// An index into the outline's fields.
    pub field: usize,
    pub colour_map: ColourMap,
    pub range: [f32; 2],
    /// Without lighting, a colour in the view is exactly that of the legend.
    pub lighting: bool,
    /// Shows the thing itself, such as water, rather than the field.
    pub is_natural: bool,
}

impl Look {
    /// The field's own map and range.
    pub fn of(field: usize, info: &FieldInfo) -> Self {
        let colour_map = match info.kind {
            FieldKind::Sequential => ColourMap::Viridis,
            FieldKind::Radiant => ColourMap::Ember,
            FieldKind::Liquid => ColourMap::Ocean,
        };
        Self { field, colour_map, range: info.range, lighting: true, is_natural: false }
    }
}
