//! How steps are sent to a backend, and what that costs in commands, bytes and waiting.

use egui::Ui;

use super::request::Request;
use super::{controls, theme};
use crate::controller::Command;
use crate::memory::format_bytes;
use crate::model::{Cost, format_number};
use crate::player::Playback;
use crate::run::Run;

/// `None` sends as many steps as fit in a batch.
const STEPS_PER_SUBMIT_OPTIONS: [Option<u64>; 6] = [None, Some(1), Some(4), Some(16), Some(64), Some(256)];

/// Shows the controls for batching, and what the latest steps cost.
pub fn show(ui: &mut Ui, run: &Run, playback: Playback, requests: &mut Vec<Request>) {
    show_controls(ui, playback, requests);

    let Some(cost) = run.timings().latest_cost() else { return };
    show_cost(ui, cost);
    if !playback.flat_out {
        ui.label(theme::muted(
            "Keeping the scene's pace also limits the steps that are sent together. Flat out lifts that limit.",
        ));
    }
}

fn show_controls(ui: &mut Ui, current: Playback, requests: &mut Vec<Request>) {
    let mut edited = current;

    let labels = STEPS_PER_SUBMIT_OPTIONS.map(|option| match option {
        Some(steps) => steps.to_string(),
        None => "automatic".to_owned(),
    });
    let current_index =
        STEPS_PER_SUBMIT_OPTIONS.iter().position(|option| *option == current.stepping.steps_per_submit).unwrap_or(0);
    let show_list = |ui: &mut Ui| controls::drop_down(ui, "Steps to send at once", &labels, current_index);
    if let Some(index) = ui.add_enabled_ui(!current.stepping.reads_back, show_list).inner {
        edited.stepping.steps_per_submit = STEPS_PER_SUBMIT_OPTIONS[index];
    }
    ui.checkbox(&mut edited.stepping.reads_back, "Read back every step")
        .on_hover_text("Fetch the whole state after each step, and wait for it.");

    if edited != current {
        requests.push(Command::SetPlayback(edited).into());
    }
}

fn show_cost(ui: &mut Ui, cost: Cost) {
    let Cost { steps, seconds, waiting, traffic, batches, .. } = cost;
    let per_step = |total: u64| total as f64 / steps as f64;
    let waiting_ms = 1e3 * waiting / steps as f64;
    let waiting_percent = 100.0 * waiting / seconds;
    let rows = [
        ("Steps sent together", format_number(steps as f64 / batches as f64)),
        ("GPU commands in a step", format_number(per_step(traffic.dispatches))),
        ("Sent to the GPU in a step", format_bytes(per_step(traffic.bytes_sent))),
        ("Fetched from it in a step", format_bytes(per_step(traffic.bytes_fetched))),
        ("Waiting in a step", format!("{} ms, {waiting_percent:.0}%", format_number(waiting_ms))),
    ];

    egui::Grid::new("traffic").spacing([10.0, 0.0]).show(ui, |ui| {
        for (label, value) in rows {
            ui.label(theme::muted(label));
            ui.label(theme::muted(value).color(theme::palette().text));
            ui.end_row();
        }
    });
}
