//! A heat map of a function of two parameters, with a marker that is dragged to set both.

use egui::{Color32, ColorImage, Context, TextureHandle, TextureId, TextureOptions, Ui};
use egui_plot::{PlotImage, PlotPoint, Points};

use super::request::Request;
use super::{axes, theme};
use crate::controller::Command;
use crate::model::{Params, Plane, Value, format_number};
use crate::view::ColourMap;

/// The width and height of the heat map, in cells.
const RESOLUTION: [usize; 2] = [48, 27];
/// A dragged value is rounded to a multiple of one over this.
const DRAG_STEPS_PER_UNIT: f64 = 100.0;

/// The heat map's texture, which is kept until a parameter other than the two on its axes changes.
#[derive(Default)]
pub struct HeatMapCache {
    texture: Option<TextureHandle>,
    /// The values that the other parameters had when the texture was made.
    other_values: Vec<Value>,
}

impl HeatMapCache {
    /// The heat map for `params`, which is computed again if it is out of date.
    fn texture_id(&mut self, context: &Context, plane: &Plane, params: &Params) -> TextureId {
        let axis_keys = plane.axes.map(|axis| axis.key());
        let other_values: Vec<Value> =
            params.iter().filter(|(spec, _)| !axis_keys.contains(&spec.key)).map(|(_, value)| value).collect();
        if other_values != self.other_values {
            self.texture = None;
            self.other_values = other_values;
        }

        let load = || context.load_texture("plane", heat_map(plane, params), TextureOptions::LINEAR);
        self.texture.get_or_insert_with(load).id()
    }
}

/// The plane's function at the centre of each cell, on a logarithmic colour scale.
fn heat_map(plane: &Plane, params: &Params) -> ColorImage {
    let [width, height] = RESOLUTION;
    let mut params = params.clone();
    let mut pixels = Vec::with_capacity(width * height);
    // An image starts with its top row.
    for row in (0..height).rev() {
        for column in 0..width {
            let level = level_at(plane, &mut params, [column, row]).unwrap_or(0.0);
            let [red, green, blue] = ColourMap::Viridis.colour(level.clamp(0.0, 1.0) as f32);
            pixels.push(Color32::from_rgb(red, green, blue));
        }
    }
    ColorImage::new(RESOLUTION, pixels)
}

/// Sets the two parameters to the centre of `cell`, and returns the function's level on the colour scale there.
/// `None` if a parameter refuses its value.
fn level_at(plane: &Plane, params: &mut Params, cell: [usize; 2]) -> Option<f64> {
    for (axis, index) in cell.into_iter().enumerate() {
        let [low, high] = plane.ranges[axis];
        let fraction = (index as f64 + 0.5) / RESOLUTION[axis] as f64;
        params.set(plane.axes[axis].key(), &egui::lerp(low..=high, fraction).to_string()).ok()?;
    }
    Some((plane.value)(params).ln_1p() / plane.highest.ln_1p())
}

/// Shows the heat map with a marker at the current parameters. A click or a drag on it sets them.
pub fn show(ui: &mut Ui, plane: &Plane, params: &Params, cache: &mut HeatMapCache, requests: &mut Vec<Request>) {
    let texture = cache.texture_id(ui.ctx(), plane, params);
    let [x_key, y_key] = plane.axes.map(|axis| axis.key());
    let [x, y] = plane.axes.map(|axis| params.get(axis));
    let [[left, right], [bottom, top]] = plane.ranges;

    let reading = format!("{} {}; {x_key} across, {y_key} up", format_number((plane.value)(params)), plane.unit);
    ui.horizontal(|ui| ui.add(egui::Label::new(theme::muted(reading).color(theme::palette().series[0])).truncate()));
    let shown = axes::fixed_plot_with_unit("plane", "").show_grid(false).show(ui, |plot_ui| {
        plot_ui.set_plot_bounds_x(left..=right);
        plot_ui.set_plot_bounds_y(bottom..=top);

        let centre = PlotPoint::new(left.midpoint(right), bottom.midpoint(top));
        let size = [(right - left) as f32, (top - bottom) as f32];
        plot_ui.image(PlotImage::new("", texture, centre, size).allow_hover(false));

        let marker = vec![[x.clamp(left, right), y.clamp(bottom, top)]];
        plot_ui.points(Points::new("", marker.clone()).color(theme::palette().inset).radius(6.0));
        plot_ui.points(Points::new("", marker).color(Color32::WHITE).radius(4.0));
    });

    let Some(pointer) = shown.response.interact_pointer_pos() else { return };
    let pointed = shown.transform.value_from_position(pointer);
    request_change(x_key, Some(x), pointed.x.clamp(left, right), requests);
    request_change(y_key, Some(y), pointed.y.clamp(bottom, top), requests);
}

/// Asks for the parameter `key` to be set to `dragged`, rounded, unless it has that value already.
pub fn request_change(key: &'static str, current: Option<f64>, dragged: f64, requests: &mut Vec<Request>) {
    let rounded = (dragged * DRAG_STEPS_PER_UNIT).round() / DRAG_STEPS_PER_UNIT;
    if Some(rounded) != current {
        requests.push(Command::SetParam { key, text: rounded.to_string() }.into());
    }
}
