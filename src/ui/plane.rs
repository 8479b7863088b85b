//! A map over two parameters, with a marker that is dragged to set both.

use egui::{Color32, ColorImage, TextureHandle, TextureOptions, Ui};
use egui_plot::{PlotImage, PlotPoint, Points};

use super::{Request, plots, theme};
use crate::controller::Command;
use crate::model::{Params, Plane, Value, format_number};
use crate::view::ColourMap;

const CELLS: [usize; 2] = [48, 27];
/// A dragged value is rounded to one part in so many.
const DRAG_PRECISION: f64 = 100.0;

/// The picture, and the values of the parameters that it does not vary.
#[derive(Default)]
pub struct Picture(Option<(Vec<Value>, TextureHandle)>);

fn paint(plane: &Plane, params: &Params) -> ColorImage {
    let mut params = params.clone();
    let pixel = |index: usize| {
        let cell = [index % CELLS[0], CELLS[1] - 1 - index / CELLS[0]];
        let set = |axis: usize| {
            let share = (cell[axis] as f64 + 0.5) / CELLS[axis] as f64;
            params
                .set(
                    plane.axes[axis].key(),
                    &egui::lerp(plane.ranges[axis][0]..=plane.ranges[axis][1], share).to_string(),
                )
                .map(drop)
        };
        let level = (0..2).try_for_each(set).map_or(0.0, |()| (plane.value)(&params).ln_1p() / plane.highest.ln_1p());
        let [red, green, blue] = ColourMap::Viridis.colour(level.clamp(0.0, 1.0) as f32);
        Color32::from_rgb(red, green, blue)
    };
    ColorImage::new(CELLS, (0..CELLS[0] * CELLS[1]).map(pixel).collect())
}

pub fn show(ui: &mut Ui, plane: &Plane, params: &Params, picture: &mut Picture, requests: &mut Vec<Request>) {
    let others: Vec<Value> = params
        .iter()
        .filter(|(spec, _)| !plane.axes.map(|axis| axis.key()).contains(&spec.key))
        .map(|(_, value)| value)
        .collect();
    picture.0.take_if(|(known, _)| *known != others);
    let (_, texture) = picture
        .0
        .get_or_insert_with(|| (others, ui.ctx().load_texture("plane", paint(plane, params), TextureOptions::LINEAR)));

    let here = plane.axes.map(|axis| params.get(axis));
    let ([across, up], [[left, right], [bottom, top]]) = (plane.axes.map(|axis| axis.key()), plane.ranges);
    let reading = format!("{} {}; {across} across, {up} up", format_number((plane.value)(params)), plane.unit);
    ui.horizontal(|ui| ui.add(egui::Label::new(theme::muted(reading).color(theme::palette().series[0])).truncate()));
    let shown = plots::against("plane", "").show_grid(false).show(ui, |canvas| {
        canvas.set_plot_bounds_x(left..=right);
        canvas.set_plot_bounds_y(bottom..=top);
        let (centre, size) = (PlotPoint::new(left.midpoint(right), bottom.midpoint(top)), [right - left, top - bottom]);
        canvas.image(PlotImage::new("", texture.id(), centre, size.map(|side| side as f32)).allow_hover(false));
        let marker = vec![[here[0].clamp(left, right), here[1].clamp(bottom, top)]];
        canvas.points(Points::new("", marker.clone()).color(theme::palette().well).radius(6.0));
        canvas.points(Points::new("", marker).color(Color32::WHITE).radius(4.0));
    });
    let Some(pointer) = shown.response.interact_pointer_pos() else { return };
    let pointed = shown.transform.value_from_position(pointer);
    for (axis, value) in [pointed.x.clamp(left, right), pointed.y.clamp(bottom, top)].into_iter().enumerate() {
        let value = (value * DRAG_PRECISION).round() / DRAG_PRECISION;
        requests.extend(
            (value != here[axis])
                .then(|| Command::SetParam { key: plane.axes[axis].key(), text: value.to_string() }.into()),
        );
    }
}
