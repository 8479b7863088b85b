//! Colours, type and spacing.

use egui::{Color32, CornerRadius, FontId, RichText, Stroke, TextStyle, vec2};

use crate::select::Backend;

pub const PANEL: Color32 = Color32::from_rgb(20, 24, 33);
pub const WELL: Color32 = Color32::from_rgb(13, 16, 23);
pub const CONTROL: Color32 = Color32::from_rgb(39, 46, 61);
pub const OUTLINE: Color32 = Color32::from_rgb(44, 52, 68);
pub const TEXT: Color32 = Color32::from_rgb(226, 231, 240);
pub const MUTED: Color32 = Color32::from_rgb(156, 166, 186);
pub const ACCENT: Color32 = Color32::from_rgb(70, 92, 150);
pub const WARNING: Color32 = Color32::from_rgb(240, 205, 110);
pub const ERROR: Color32 = Color32::from_rgb(255, 128, 116);
/// For a scene's own plots; none of them is a backend's colour.
pub const SERIES: [Color32; 4] = [
    Color32::from_rgb(238, 140, 190),
    Color32::from_rgb(226, 231, 240),
    Color32::from_rgb(150, 140, 240),
    Color32::from_rgb(214, 214, 110),
];

/// From Okabe and Ito's colour-blind-safe palette, lightened for a dark ground.
pub fn backend_colour(backend: Backend) -> Color32 {
    match backend {
        Backend::Serial => Color32::from_rgb(240, 168, 30),
        Backend::Parallel => Color32::from_rgb(96, 184, 240),
        Backend::Gpu => Color32::from_rgb(30, 200, 146),
    }
}

pub fn install(context: &egui::Context) {
    context.set_theme(egui::Theme::Dark);
    context.all_styles_mut(|style| {
        for (text, size) in
            [(TextStyle::Small, 12.0), (TextStyle::Body, 14.0), (TextStyle::Button, 14.0), (TextStyle::Heading, 20.0)]
        {
            style.text_styles.insert(text, FontId::proportional(size));
        }
        style.spacing.item_spacing = vec2(6.0, 6.0);
        style.spacing.button_padding = vec2(8.0, 3.0);
        style.spacing.slider_rail_height = 4.0;
        style.spacing.scroll.bar_width = 6.0;
        style.spacing.scroll.dormant_handle_opacity = 0.4;
        style.interaction.selectable_labels = false;

        let visuals = &mut style.visuals;
        (visuals.panel_fill, visuals.window_fill, visuals.extreme_bg_color) = (PANEL, PANEL, WELL);
        (visuals.window_stroke, visuals.weak_text_color) = (Stroke::new(1.0, OUTLINE), Some(MUTED));
        (visuals.selection.bg_fill, visuals.selection.stroke.color) = (ACCENT, Color32::WHITE);
        visuals.slider_trailing_fill = true;
        visuals.handle_shape = egui::style::HandleShape::Rect { aspect_ratio: 0.5 };
        visuals.widgets.noninteractive.bg_stroke.color = OUTLINE;
        visuals.widgets.noninteractive.fg_stroke.color = TEXT;
        let widgets = &mut visuals.widgets;
        for (widget, fill) in [
            (&mut widgets.inactive, CONTROL),
            (&mut widgets.hovered, Color32::from_rgb(56, 66, 88)),
            (&mut widgets.active, ACCENT),
            (&mut widgets.open, CONTROL),
        ] {
            (widget.bg_fill, widget.weak_bg_fill, widget.fg_stroke.color) = (fill, fill, TEXT);
            widget.corner_radius = CornerRadius::same(4);
        }
    });
}

pub fn muted(text: impl Into<String>) -> RichText {
    RichText::new(text).small().color(MUTED)
}

/// The title of a group of controls.
pub fn section(ui: &mut egui::Ui, title: &str) {
    ui.add_space(6.0);
    ui.label(muted(title.to_uppercase()).extra_letter_spacing(1.2));
}

/// The ground of something that floats over the view.
pub fn card() -> egui::Frame {
    egui::Frame::new()
        .fill(PANEL.gamma_multiply(0.94))
        .stroke(Stroke::new(1.0, OUTLINE))
        .corner_radius(6)
        .inner_margin(10)
}

/// It has no fill: the window is cleared to [`PANEL`], which spares a software adapter half of its pixels.
pub fn panel_frame(vertical_margin: i8) -> egui::Frame {
    egui::Frame::new().inner_margin(egui::Margin::symmetric(12, vertical_margin))
}

/// A backend's colour as a dot in a line of text.
pub fn dot(ui: &mut egui::Ui, colour: Color32) {
    let (rect, _) = ui.allocate_exact_size(vec2(8.0, 14.0), egui::Sense::hover());
    ui.painter().circle_filled(rect.center(), 4.0, colour);
}

/// `text` with a capital letter and a full stop, as errors and reasons are shown.
pub fn sentence(text: &str) -> String {
    let mut letters = text.trim_end_matches('.').chars();
    let starts_with_a_path = text.split(' ').next().is_some_and(|word| word.contains(['.', '/', '\\']));
    let first = letters.next().map(|first| if starts_with_a_path { first } else { first.to_ascii_uppercase() });
    first.into_iter().chain(letters).chain(['.']).collect()
}
