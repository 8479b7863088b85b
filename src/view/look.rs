//! How a frame is coloured: the field, its colour map and its range.

use crate::model::{FieldInfo, FieldKind, Outline, Scene};

/// These two maps rise steadily in lightness, and start bright enough to show a shape on the dark stage.
const EMBER: [[u8; 3]; 6] =
    [[44, 58, 104], [104, 50, 140], [190, 56, 112], [244, 112, 50], [252, 190, 72], [255, 248, 208]];
const OCEAN: [[u8; 3]; 5] = [[18, 72, 168], [24, 124, 214], [52, 182, 234], [152, 228, 246], [255, 255, 255]];

const BALANCE: [[u8; 3]; 5] = [[26, 84, 190], [96, 170, 232], [228, 226, 220], [244, 152, 84], [200, 48, 42]];
/// For an element that has no value. `NO_VALUE` in `view/common.wgsl` is the same in linear light.
const NO_VALUE: [u8; 3] = [80; 3];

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
            Self::Balance => between_stops(&BALANCE, level),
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
    /// Lights each triangle as the flat thing that it is.
    pub is_faceted: bool,
    pub wireframe: bool,
    pub isolines: bool,
    pub arrows: bool,
    pub links: bool,
    /// A light stage, for a bright room.
    pub is_daylit: bool,
}

impl Look {
    /// What a scene opens with.
    pub fn first(scene: &Scene, outline: &Outline) -> Self {
        let field = outline.fields.iter().position(|field| scene.field.as_deref() == Some(field.name)).unwrap_or(0);
        let look = Self {
            lighting: true,
            arrows: true,
            links: true,
            isolines: outline.shows_isolines,
            is_faceted: outline.shows_facets,
            ..Self::default()
        };
        Self {
            is_natural: scene.field.is_none() && outline.natural_look.is_some(),
            ..look.showing(field, &outline.fields[field])
        }
    }

    /// With that field, in its own map and range.
    pub fn showing(self, field: usize, info: &FieldInfo) -> Self {
        let colour_map = match info.kind {
            FieldKind::Sequential | FieldKind::Vector => ColourMap::Viridis,
            FieldKind::Radiant => ColourMap::Ember,
            FieldKind::Liquid => ColourMap::Ocean,
            FieldKind::Signed => ColourMap::Balance,
            FieldKind::Cyclic | FieldKind::Categorical => ColourMap::Wheel,
        };
        Self { field, colour_map, range: info.range, is_natural: false, ..self }
    }

    /// Whether glowing points flash with the first field.
    pub fn has_flashes(&self, outline: &Outline) -> bool {
        self.field == 0 || outline.fields[self.field].kind == FieldKind::Categorical
    }

    /// The unlit colour of an element with these values of the fields.
    pub fn colour_of(&self, values: &[f32]) -> [u8; 3] {
        let level = (values[self.field] - self.range[0]) / (self.range[1] - self.range[0]);
        if level.is_nan() { NO_VALUE } else { self.colour_map.colour(level.clamp(0.0, 1.0)) }
    }
}
