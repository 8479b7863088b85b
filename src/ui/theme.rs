//! Colours, fonts and spacing, in a dark and a light theme, and the small widgets that every panel uses.

use std::cell::Cell;

use egui::{Color32, CornerRadius, FontId, RichText, Stroke, TextStyle, vec2};

use crate::select::{Backend, PerBackend};

pub struct Palette {
    /// The background of the panels.
    pub panel: Color32,
    /// The background of plots and boxes within a panel, and the text on a backend's colour.
    pub inset: Color32,
    /// The background of a button or another control.
    pub control: Color32,
    /// The background of a control under the pointer.
    pub hovered: Color32,
    pub border: Color32,
    pub text: Color32,
    /// Text of less importance.
    pub muted: Color32,
    /// The background of what is selected, and of a dialog's main button.
    pub accent: Color32,
    pub warning: Color32,
    pub error: Color32,
    /// The colours of a scene's own plots. None of them is a backend's colour.
    pub series: [Color32; 4],
    /// Each backend's colour, from Okabe and Ito's colour-blind-safe palette, shaded to suit the background.
    backends: PerBackend<Color32>,
}

const fn rgb(red: u8, green: u8, blue: u8) -> Color32 {
    Color32::from_rgb(red, green, blue)
}

const DARK: Palette = Palette {
    panel: rgb(20, 24, 33),
    inset: rgb(13, 16, 23),
    control: rgb(39, 46, 61),
    hovered: rgb(56, 66, 88),
    border: rgb(44, 52, 68),
    text: rgb(226, 231, 240),
    muted: rgb(156, 166, 186),
    accent: rgb(70, 92, 150),
    warning: rgb(240, 205, 110),
    error: rgb(255, 128, 116),
    series: [rgb(238, 140, 190), rgb(226, 231, 240), rgb(150, 140, 240), rgb(214, 214, 110)],
    backends: [rgb(240, 168, 30), rgb(96, 184, 240), rgb(30, 200, 146)],
};

const LIGHT: Palette = Palette {
    panel: rgb(241, 243, 247),
    inset: rgb(255, 255, 255),
    control: rgb(219, 224, 233),
    hovered: rgb(202, 210, 224),
    border: rgb(200, 206, 218),
    text: rgb(18, 24, 36),
    muted: rgb(70, 80, 100),
    accent: rgb(164, 188, 240),
    warning: rgb(128, 84, 0),
    error: rgb(184, 32, 24),
    series: [rgb(184, 44, 120), rgb(34, 42, 58), rgb(92, 72, 204), rgb(116, 112, 8)],
    backends: [rgb(164, 92, 0), rgb(0, 102, 172), rgb(0, 118, 84)],
};

thread_local! {
    /// Whether the panels that this thread is showing have the light theme.
    static IS_LIGHT: Cell<bool> = const { Cell::new(false) };
}

/// The palette of the theme that was last installed on this thread.
pub fn palette() -> &'static Palette {
    palette_for(IS_LIGHT.get())
}

pub fn palette_for(is_light: bool) -> &'static Palette {
    if is_light { &LIGHT } else { &DARK }
}

pub fn backend_colour(backend: Backend) -> Color32 {
    palette().backends[backend as usize]
}

/// The colour of a weight or a change: one for those above zero, and another for those below.
pub fn weight_colour(palette: &Palette, value: f64) -> Color32 {
    match value {
        0.0 => palette.muted,
        0.0.. => palette.warning,
        _ => palette.series[0],
    }
}

/// Makes the light or the dark theme this thread's palette. Call it before each egui pass. It styles `context` the
/// first time, and when the theme changes.
pub fn install(context: &egui::Context, is_light: bool) {
    IS_LIGHT.set(is_light);
    let is_styled = context.global_style().visuals.panel_fill == palette().panel;
    if is_styled {
        return;
    }

    context.set_fonts(fonts());
    context.set_theme(if is_light { egui::Theme::Light } else { egui::Theme::Dark });
    context.all_styles_mut(|style| {
        set_sizes(style);
        set_visuals(&mut style.visuals, palette());
        style.interaction.selectable_labels = false;
    });
}

/// egui's fonts, with the monospaced one as a fallback for the arrows and mathematical signs that the other lacks.
fn fonts() -> egui::FontDefinitions {
    let mut fonts = egui::FontDefinitions::default();
    let monospaced = fonts.families.get(&egui::FontFamily::Monospace).and_then(|names| names.first()).cloned();
    if let Some(name) = monospaced {
        fonts.families.entry(egui::FontFamily::Proportional).or_default().push(name);
    }
    fonts
}

fn set_sizes(style: &mut egui::Style) {
    let font_sizes =
        [(TextStyle::Small, 12.0), (TextStyle::Body, 14.0), (TextStyle::Button, 14.0), (TextStyle::Heading, 20.0)];
    for (text_style, size) in font_sizes {
        style.text_styles.insert(text_style, FontId::proportional(size));
    }

    style.spacing.item_spacing = vec2(6.0, 6.0);
    style.spacing.button_padding = vec2(8.0, 3.0);
    style.spacing.slider_rail_height = 4.0;
    style.spacing.scroll.bar_width = 6.0;
    style.spacing.scroll.dormant_handle_opacity = 0.4;
}

fn set_visuals(visuals: &mut egui::Visuals, palette: &Palette) {
    visuals.panel_fill = palette.panel;
    visuals.window_fill = palette.panel;
    visuals.extreme_bg_color = palette.inset;
    visuals.window_stroke = Stroke::new(1.0, palette.border);
    visuals.weak_text_color = Some(palette.muted);
    visuals.selection.bg_fill = palette.accent;
    visuals.selection.stroke.color = palette.text;
    visuals.slider_trailing_fill = true;
    visuals.handle_shape = egui::style::HandleShape::Rect { aspect_ratio: 0.5 };

    let widgets = &mut visuals.widgets;
    widgets.noninteractive.bg_stroke.color = palette.border;
    widgets.noninteractive.fg_stroke.color = palette.text;
    let fills = [
        (&mut widgets.inactive, palette.control),
        (&mut widgets.hovered, palette.hovered),
        (&mut widgets.active, palette.accent),
        (&mut widgets.open, palette.control),
    ];
    for (widget, fill) in fills {
        widget.bg_fill = fill;
        widget.weak_bg_fill = fill;
        widget.fg_stroke.color = palette.text;
        widget.corner_radius = CornerRadius::same(4);
    }
}

/// Small text in the muted colour.
pub fn muted(text: impl Into<String>) -> RichText {
    RichText::new(text).small().color(palette().muted)
}

/// Shows the title of a group of controls.
pub fn section(ui: &mut egui::Ui, title: &str) {
    ui.add_space(6.0);
    ui.label(muted(title.to_uppercase()).extra_letter_spacing(1.2));
}

/// The frame of something that floats over the view.
pub fn card() -> egui::Frame {
    egui::Frame::new()
        .fill(palette().panel.gamma_multiply(0.94))
        .stroke(Stroke::new(1.0, palette().border))
        .corner_radius(6)
        .inner_margin(10)
}

/// The frame of a panel. It has no fill: the window is cleared to the panel colour, which spares a software adapter
/// half of its pixels.
pub fn panel_frame(vertical_margin: i8) -> egui::Frame {
    egui::Frame::new().inner_margin(egui::Margin::symmetric(12, vertical_margin))
}

/// Shows a line of labels, each in its curve's colour. It keeps its height when empty, so that plots stay level.
pub fn legend<'a>(ui: &mut egui::Ui, labels: impl Iterator<Item = (&'a str, Color32)>) {
    let mut line = egui::text::LayoutJob::default();
    for (label, colour) in labels {
        let text = muted(format!("{label}   ")).color(colour);
        text.append_to(&mut line, ui.style(), Default::default(), egui::Align::Center);
    }
    ui.horizontal(|ui| ui.add(egui::Label::new(line).truncate()));
}

/// Shows a benchmark's card in the middle of `area`. Returns whether Escape, or `contents` by giving true, closed it.
pub fn benchmark_card(
    context: &egui::Context,
    area: egui::Rect,
    id: &str,
    contents: impl FnOnce(&mut egui::Ui) -> bool,
) -> bool {
    let place = egui::Area::new(egui::Id::unique(id)).pivot(egui::Align2::CENTER_CENTER).fixed_pos(area.center());
    let is_closed =
        place.show(context, |ui| card().fill(palette().panel).inner_margin(14).show(ui, contents).inner).inner;
    is_closed || context.input(|input| input.key_pressed(egui::Key::Escape))
}

/// Shows the button that closes a benchmark's card, or cancels it until it `is_done`. Returns whether it was clicked.
pub fn close_button(ui: &mut egui::Ui, is_done: bool) -> bool {
    ui.button(if is_done { "Close" } else { "Cancel" }).clicked()
}

/// `text` with a capital letter and a full stop, as errors and reasons are shown. A leading path keeps its case.
pub fn sentence(text: &str) -> String {
    let starts_with_a_path = text.split(' ').next().is_some_and(|word| word.contains(['.', '/', '\\']));
    let mut sentence = format!("{}.", text.trim_end_matches('.'));
    if !starts_with_a_path && let Some(first_letter) = sentence.get_mut(..1) {
        first_letter.make_ascii_uppercase();
    }
    sentence
}

#[cfg(test)]
mod tests {
    use super::*;

    /// WCAG 2 asks for a contrast of 4.5 in text.
    #[test]
    fn all_text_can_be_read_on_its_panel() {
        let luminance = |colour: Color32| {
            let linear = egui::Rgba::from(colour);
            0.05 + 0.2126 * linear.r() + 0.7152 * linear.g() + 0.0722 * linear.b()
        };
        for Palette { panel, text, muted, warning, error, series, backends, .. } in [DARK, LIGHT] {
            for colour in [text, muted, warning, error].into_iter().chain(series).chain(backends) {
                let ratio = luminance(colour) / luminance(panel);
                assert!(ratio.max(1.0 / ratio) >= 4.5, "{colour:?} on {panel:?}");
            }
        }
    }
}
