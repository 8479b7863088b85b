//! The dialog that starts a parameter sweep of the running scene, and plots its results as they come.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use egui::{Button, ComboBox, ProgressBar, RichText, ScrollArea, TextEdit, Ui};
use egui_plot::{AxisHints, GridMark, Line, Points};

use super::dialogs::parse_path;
use super::request::Request;
use super::{axes, theme};
use crate::error::lock;
use crate::model::{ParamKind, ParamSpec, Place, SweepChart, SweepStatus, Value};
use crate::run::Run;

const WIDTH: f32 = 620.0;
const PLOT_HEIGHT: f32 = 220.0;
const WARNINGS_HEIGHT: f32 = 54.0;
/// The legend names at most this many curves.
const MAX_NAMED_CURVES: usize = 4;
const MAX_LABELS_ON_ONE_LINE: usize = 5;
const REDRAW_INTERVAL: Duration = Duration::from_millis(250);

/// What the user has asked to sweep, as they typed it.
#[derive(Clone)]
pub struct SweepRequest {
    /// A line for each key, as `--vary` takes it.
    pub vary: String,
    /// What `--measure` takes, with commas between.
    pub measures: String,
    pub folder: PathBuf,
    /// Where the sweep reports to the dialog.
    pub status: Arc<Mutex<SweepStatus>>,
}

pub struct SweepDialog {
    vary: String,
    measures: String,
    folder: String,
    /// The label of each key that can be added, and a line that varies it.
    vary_examples: Vec<(String, String)>,
    measure_examples: Vec<(String, String)>,
    /// The status of the latest sweep.
    status: Option<Arc<Mutex<SweepStatus>>>,
    /// The title of the plot that the user has chosen.
    shown_plot: Option<String>,
}

/// A line that varies a parameter round its present `value`, if there is an obvious one.
fn example_line(spec: &ParamSpec, value: Value) -> Option<String> {
    let numbers = |[min, max]: [f64; 2], value: f64| {
        let candidates = if value == 0.0 { [0.0, 0.5, 1.0] } else { [0.5 * value, value, 2.0 * value] };
        Vec::from_iter(candidates.iter().filter(|value| (min..=max).contains(value)).map(f64::to_string)).join(", ")
    };
    let values = match (spec.kind, value) {
        (ParamKind::Choice(choices), _) => choices.join(", "),
        (ParamKind::Switch, _) => "false, true".to_owned(),
        (ParamKind::Real { min, max } | ParamKind::RealOrAuto { min, max }, Value::Real(value)) => {
            numbers([min, max], value)
        }
        (ParamKind::Number { .. }, Value::Real(value)) => numbers([f64::MIN, f64::MAX], value),
        (ParamKind::Count { .. } | ParamKind::RealOrAuto { .. }, _) => value.to_string(),
        _ => return None,
    };
    Some(format!("{}={values}", spec.key))
}

/// Shows a menu that appends one of `examples` to `text`, after a `separator`.
fn show_add_menu(ui: &mut Ui, title: &str, examples: &[(String, String)], text: &mut String, separator: &str) {
    ui.menu_button(title, |ui| {
        ScrollArea::vertical().max_height(PLOT_HEIGHT).show(ui, |ui| {
            for (label, example) in examples {
                if ui.button(label).clicked() {
                    *text =
                        if text.trim().is_empty() { example.clone() } else { [text.trim(), example].join(separator) };
                }
            }
        });
    });
}

fn show_plot(ui: &mut Ui, chart: &SweepChart, shown: &mut Option<String>) {
    let chosen = chart.plots.iter().find(|plot| Some(&plot.title) == shown.as_ref());
    let Some(plot) = chosen.or(chart.plots.first()).filter(|plot| plot.curves.iter().any(|curve| !curve.is_empty()))
    else {
        return;
    };
    let colours = theme::palette().series.into_iter().cycle();
    ui.horizontal_wrapped(|ui| {
        ComboBox::from_id_salt("sweep result").selected_text(&plot.title).show_ui(ui, |ui| {
            for plot in &chart.plots {
                ui.selectable_value(shown, Some(plot.title.clone()), &plot.title);
            }
        });
        if (2..=MAX_NAMED_CURVES).contains(&chart.curve_names.len()) {
            theme::legend(ui, chart.curve_names.iter().map(String::as_str).zip(colours.clone()));
        }
    });

    let mut figure = axes::titled_plot("sweep", &chart.x_title, &plot.title).height(PLOT_HEIGHT);
    if !chart.x_marks.is_empty() {
        // The plot leaves out a label that is wider than its mark's step, so many labels alternate between two lines.
        let lines = if chart.x_marks.len() > MAX_LABELS_ON_ONE_LINE { 2 } else { 1 };
        let step_size = lines as f64;
        let marks = move |_| Vec::from_iter(chart.x_marks.iter().map(|&(value, _)| GridMark { value, step_size }));
        let text_at = move |value: f64| {
            let index = chart.x_marks.iter().position(|mark| mark.0 == value)?;
            Some("\n".repeat(index % lines) + &chart.x_marks[index].1)
        };
        let axis = AxisHints::new_x().label(theme::muted(&chart.x_title)).label_spacing(0.0..=1.0);
        let axis = axis.formatter(move |mark, _| text_at(mark.value).unwrap_or_default());
        figure = figure.x_grid_spacer(marks).custom_x_axes(vec![axis]).set_margin_fraction(egui::vec2(0.1, 0.1));
    }
    figure.show(ui, |figure| {
        for ((curve, name), colour) in plot.curves.iter().zip(&chart.curve_names).zip(colours) {
            figure.line(Line::new(name, curve.clone()).color(colour).width(2.0));
            figure.points(Points::new(name, curve.clone()).color(colour).radius(3.5));
        }
    });
}

impl SweepDialog {
    pub fn new(run: &Run, folder: String) -> Self {
        let scene = run.scene();
        let params = scene.params.iter().filter(|(spec, _)| spec.place != Place::Hidden);
        let of_params = params.filter_map(|(spec, value)| Some((spec.label.to_owned(), example_line(spec, value)?)));
        let mut vary_examples: Vec<_> = of_params.collect();
        if scene.size_override().is_none() {
            let size = scene.size;
            vary_examples.push(("Size".to_owned(), format!("size={size}, {}, {}", 2 * size, 4 * size)));
        }
        vary_examples.push(("Seed".to_owned(), "seed=1:3:3".to_owned()));
        vary_examples.push(("Backend".to_owned(), "backend=serial, parallel, gpu".to_owned()));

        let series = run.description().series.iter();
        let measure_examples = series.map(|series| (series.name.clone(), format!("max:{}", series.name))).collect();
        let (vary, measures) = Default::default();
        Self { vary, measures, folder, vary_examples, measure_examples, status: None, shown_plot: None }
    }

    fn status(&self) -> Option<MutexGuard<'_, SweepStatus>> {
        self.status.as_deref().map(lock)
    }

    fn is_running(&self) -> bool {
        self.status().is_some_and(|status| status.has_succeeded.is_none())
    }

    pub(super) fn has_edits(&self) -> bool {
        !self.vary.is_empty()
    }

    /// Returns whether the dialog is finished.
    pub(super) fn show(&mut self, ui: &mut Ui, requests: &mut Vec<Request>) -> bool {
        ui.set_width(WIDTH);
        ui.heading("Sweep parameters");
        ui.label(theme::muted("Runs this scene to its end for each combination, and writes one table and a chart."));
        let is_running = self.is_running();
        ui.add_enabled_ui(!is_running, |ui| self.show_form(ui));
        self.show_status(ui);

        let buttons = ui.horizontal(|ui| {
            if is_running {
                ui.ctx().request_repaint_after(REDRAW_INTERVAL);
                if ui.button("Stop").on_hover_text("Saves the work so far, for Start to continue").clicked() {
                    requests.push(Request::StopSweep);
                }
                return false;
            }
            let folder = parse_path(&self.folder).filter(|_| !self.vary.trim().is_empty());
            let start = ui.add_enabled(folder.is_some(), Button::new("Start").fill(theme::palette().accent));
            if let Some(folder) = folder.filter(|_| start.clicked()) {
                let status = Arc::clone(self.status.insert(Arc::default()));
                let (vary, measures) = (self.vary.clone(), self.measures.clone());
                requests.push(Request::StartSweep(SweepRequest { vary, measures, folder, status }));
            }
            ui.button("Close").clicked()
        });
        buttons.inner
    }

    fn show_form(&mut self, ui: &mut Ui) {
        ui.add_space(4.0);
        let row = ui.horizontal(|ui| {
            let label = ui.label("Vary");
            show_add_menu(ui, "Add a key", &self.vary_examples, &mut self.vary, "\n");
            label.id
        });
        let hint = "A line for each key: KEY=a, b, c or KEY=FIRST:LAST:COUNT";
        ui.add(TextEdit::multiline(&mut self.vary).desired_rows(2).hint_text(hint).desired_width(WIDTH))
            .labelled_by(row.inner);

        let row = ui.horizontal(|ui| {
            let label = ui.label("Measure");
            show_add_menu(ui, "Add a series", &self.measure_examples, &mut self.measures, ", ");
            label.id
        });
        let hint = "Besides the metrics: max:SERIES, or min, mean or last";
        ui.add(TextEdit::singleline(&mut self.measures).hint_text(hint).desired_width(WIDTH)).labelled_by(row.inner);

        ui.horizontal(|ui| {
            let label = ui.label("Folder");
            ui.add(TextEdit::singleline(&mut self.folder).desired_width(f32::INFINITY)).labelled_by(label.id);
        });
        ui.add_space(4.0);
    }

    fn show_status(&mut self, ui: &mut Ui) {
        let Some(status) = &self.status else { return };
        let status = lock(status);
        let palette = theme::palette();
        show_plot(ui, &status.chart, &mut self.shown_plot);
        if !status.warnings.is_empty() {
            ScrollArea::vertical().max_height(WARNINGS_HEIGHT).stick_to_bottom(true).show(ui, |ui| {
                for warning in &status.warnings {
                    ui.label(RichText::new(theme::sentence(warning)).color(palette.warning));
                }
            });
        }
        if status.has_succeeded.is_none() {
            ui.add(ProgressBar::new(status.fraction as f32).desired_height(6.0).fill(palette.accent));
        }
        let colour = if status.has_succeeded == Some(false) { palette.error } else { palette.text };
        ui.label(RichText::new(theme::sentence(&status.message)).color(colour));
    }
}

impl Drop for SweepDialog {
    /// A sweep does not go on unseen, as it would once another dialog has taken this one's place.
    fn drop(&mut self) {
        if let Some(mut status) = self.status() {
            status.is_stopping = true;
        }
    }
}
