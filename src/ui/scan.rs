//! A curve over one parameter, which a worker computes point by point. Dragging along it sets that parameter.

use std::sync::{Arc, Weak};

use egui::{Context, Ui};
use egui_plot::{Line, VLine};

use super::request::Request;
use super::{axes, plane, plots, theme};
use crate::controller::Command;
use crate::model::{Applies, Params, Scan, Setup, Trace, Value};
use crate::run::{Job, Run};

/// The points of a scan so far. They are kept until the set-up changes, or any parameter but the scanned one.
#[derive(Default)]
pub struct ScanCache {
    setup: Option<Weak<dyn Setup>>,
    /// The values of the other parameters that start a run over.
    other_values: Vec<Value>,
    /// The height at each of the scan's first values, where there is one.
    heights: Vec<Option<f64>>,
    /// Computes the next height.
    job: Option<Job<Option<f64>>>,
}

impl ScanCache {
    /// The points so far, without the work on the next.
    pub fn copy(&self) -> Self {
        Self {
            setup: self.setup.clone(),
            other_values: self.other_values.clone(),
            heights: self.heights.clone(),
            job: None,
        }
    }

    /// Takes in a point that is ready, and starts the next. A picture has no later frames, so unless the panels are
    /// live this waits for all.
    pub fn update(&mut self, context: &Context, scan: &Scan, run: &Run, is_live: bool) {
        let params = &run.scene().params;
        let others = params.iter().filter(|(spec, _)| spec.key != scan.param.key() && spec.applies != Applies::Live);
        let other_values: Vec<Value> = others.map(|(_, value)| value).collect();
        let setup = Arc::downgrade(run.setup());
        if other_values != self.other_values || !self.setup.as_ref().is_some_and(|known| known.ptr_eq(&setup)) {
            *self = Self { setup: Some(setup), other_values, ..Self::default() };
        }

        while let Some(&value) = scan.values.get(self.heights.len()) {
            let job = self.job.take().unwrap_or_else(|| {
                let setup = Arc::clone(run.setup());
                let params = params.clone();
                Job::spawn(run.machine(), move |task| Ok(setup.analysis().scan_point(value, &params, task)))
            });
            let height = match job.poll() {
                Some(height) => height,
                None if is_live => {
                    self.job = Some(job);
                    return context.request_repaint();
                }
                None => job.wait(),
            };
            // The job fails only if it panics, and the panic has been printed.
            self.heights.push(height.ok().flatten());
        }
    }
}

/// Shows the curve with `traces` over it, and a line at the parameter's value if it has one.
pub fn show(
    ui: &mut Ui,
    scan: &Scan,
    params: &Params,
    cache: &ScanCache,
    traces: &[Trace],
    requests: &mut Vec<Request>,
) {
    let key = scan.param.key();
    let current = params.get(scan.param);
    let (Some(&left), Some(&right)) = (scan.values.first(), scan.values.last()) else { return };
    show_status(ui, scan, current, cache, requests);

    let mut colours = plots::series_colours();
    let curve_colour = colours.next().unwrap_or_default();
    let points: Vec<Option<[f64; 2]>> =
        scan.values.iter().zip(&cache.heights).map(|(&value, height)| Some([value, (*height)?])).collect();
    let shown = axes::fixed_plot_with_unit("scan", "").cursor_color(egui::Color32::TRANSPARENT).show(ui, |plot_ui| {
        plot_ui.set_plot_bounds_x(left..=right);
        plot_ui.set_auto_bounds([false, true]);
        // The curve has a gap wherever it has no height.
        for stretch in points.split(Option::is_none) {
            let stretch: Vec<[f64; 2]> = stretch.iter().flatten().copied().collect();
            plot_ui.line(Line::new("", stretch).color(curve_colour).width(1.5));
        }
        if let Some(value) = current {
            plot_ui.vline(VLine::new("", value).color(theme::palette().series[1]).width(1.0));
        }
        for (trace, colour) in traces.iter().zip(colours) {
            plots::draw_trace(plot_ui, trace, colour);
        }
    });

    let response = shown.response.on_hover_cursor(egui::CursorIcon::ResizeHorizontal);
    if let Some(pointer) = response.interact_pointer_pos() {
        plane::request_change(
            key,
            current,
            shown.transform.value_from_position(pointer).x.clamp(left, right),
            requests,
        );
    }
}

/// Shows the line above the curve: how to use it or the value that is held, and how many points it lacks.
fn show_status(ui: &mut Ui, scan: &Scan, current: Option<f64>, cache: &ScanCache, requests: &mut Vec<Request>) {
    ui.horizontal(|ui| {
        if current.is_some() && ui.small_button("Let go").clicked() {
            requests.push(Command::SetParam { key: scan.param.key(), text: Value::Auto.to_string() }.into());
        }
        let usage = current.map_or("Drag to hold a value".to_owned(), |value| format!("Held at {value}"));
        let text = match cache.heights.iter().filter(|height| height.is_none()).count() {
            0 => usage,
            failures => format!("{usage}. Failed points: {failures}"),
        };
        ui.add(egui::Label::new(theme::muted(text)).truncate());
    });
}
