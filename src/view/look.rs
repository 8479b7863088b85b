//! How a frame is shown: the field, its colour map and range, and the switches for lighting and lines.

use super::ColourMap;
use crate::model::{FieldInfo, FieldKind, RunDescription, Scene};

/// The sRGB colour of an element that has no value. `view/common.wgsl` has it in linear light, under this name.
const NO_VALUE_COLOUR: [u8; 3] = [80; 3];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Look {
    /// An index into the description's fields.
    pub field: usize,
    pub colour_map: ColourMap,
    /// The field's values at the two ends of the colour map.
    pub range: [f32; 2],
    /// Without lighting, a colour in the view is exactly that of the legend.
    pub lighting: bool,
    /// Shows the thing itself, such as water, rather than the field.
    pub is_natural: bool,
    /// Lights each triangle with its own flat normal.
    pub is_faceted: bool,
    pub wireframe: bool,
    pub isolines: bool,
    pub arrows: bool,
    pub links: bool,
    /// A light stage, for a bright room.
    pub is_daylit: bool,
}

impl Look {
    /// The look that a scene opens with.
    pub fn for_scene(scene: &Scene, description: &RunDescription) -> Self {
        let named = description.fields.iter().position(|field| scene.field.as_deref() == Some(field.name));
        let field = named.unwrap_or(description.view.default_field);
        let look = Self {
            lighting: true,
            arrows: true,
            links: true,
            isolines: description.view.shows_isolines,
            is_faceted: description.view.shows_facets,
            ..Self::default()
        };
        let wants_natural =
            scene.field.as_ref().map_or(description.view.opens_natural, |name| name == Scene::NATURAL_LOOK);
        Self {
            is_natural: wants_natural && description.view.natural_look.is_some(),
            ..look.showing(field, &description.fields[field])
        }
    }

    /// This look changed to show the field with index `field`, in that field's default colour map and range.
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

    /// Whether light, shadow and glow are drawn. The natural look always has them.
    pub fn is_lit(&self) -> bool {
        self.lighting || self.is_natural
    }

    /// Whether glowing points flash with the first field.
    pub fn has_flashes(&self, description: &RunDescription) -> bool {
        self.field == 0 || description.fields[self.field].kind == FieldKind::Categorical
    }

    /// The unlit colour of an element whose value of each field is in `values`.
    pub fn colour_of(&self, values: &[f32]) -> [u8; 3] {
        let level = (values[self.field] - self.range[0]) / (self.range[1] - self.range[0]);
        if level.is_nan() { NO_VALUE_COLOUR } else { self.colour_map.colour(level.clamp(0.0, 1.0)) }
    }
}
