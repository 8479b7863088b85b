//! How steps are sent to a backend, and what that costs in commands, bytes and waiting.

use egui::Ui;

use super::{Request, controls, theme};
use crate::controller::Command;
use crate::memory::format_bytes;
use crate::model::{Cost, format_number};
use crate::player::Playback;
use crate::run::Run;

const CHOICES: [Option<u64>; 6] = [None, Some(1), Some(4), Some(16), Some(64), Some(256)];

pub fn show(ui: &mut Ui, run: &Run, current: Playback, requests: &mut Vec<Request>) {
    let mut playback = current;
    let names = CHOICES.map(|steps| steps.map_or_else(|| "as fit".to_owned(), |steps| steps.to_string()));
    let index = CHOICES.iter().position(|steps| *steps == current.stepping.steps_per_submit).unwrap_or(0);
    let chosen = ui
        .add_enabled_ui(!current.stepping.reads_back, |ui| controls::choice(ui, "Steps per submit", &names, index))
        .inner;
    if let Some(index) = chosen {
        playback.stepping.steps_per_submit = CHOICES[index];
    }
    ui.checkbox(&mut playback.stepping.reads_back, "Read back every step")
        .on_hover_text("Fetch the whole state after each step, and wait for it.");
    requests.extend((playback != current).then(|| Command::SetPlayback(playback).into()));

    let Some(Cost { steps, seconds, waiting, traffic, batches, .. }) = run.timings().latest_cost() else { return };
    let per_step = |total: u64| total as f64 / steps as f64;
    let rows = [
        ("Steps in a batch", format_number(steps as f64 / batches as f64)),
        ("Dispatches a step", format_number(per_step(traffic.dispatches))),
        ("Sent a step", format_bytes(per_step(traffic.bytes_sent))),
        ("Fetched a step", format_bytes(per_step(traffic.bytes_fetched))),
        (
            "Waiting a step",
            format!("{} ms, {:.0}%", format_number(1e3 * waiting / steps as f64), 100.0 * waiting / seconds),
        ),
    ];
    egui::Grid::new("traffic").spacing([16.0, 0.0]).show(ui, |ui| {
        for (label, value) in rows {
            ui.label(theme::muted(label));
            ui.label(theme::muted(value).color(theme::palette().text));
            ui.end_row();
        }
    });
    if !current.flat_out {
        ui.label(theme::muted("The pace also limits a batch. Flat out lifts that."));
    }
}
