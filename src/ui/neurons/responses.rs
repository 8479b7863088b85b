//! The live table of the neurons that respond, with their rates beside those of the control.

use std::sync::{Arc, Weak};

use egui::{Sense, Ui};

use super::rows::{self, Cell};
use crate::controller::Command;
use crate::model::{Experiments, Rate, Response, State, Subject, format_number};
use crate::run::Run;
use crate::select::format_count;
use crate::ui::deferred::Deferred;
use crate::ui::request::Request;
use crate::ui::status::Status;
use crate::ui::theme;

const MIN_REFRESH_SECONDS: f64 = 0.4;
/// The time between two refreshes is at least this many times what the last took.
const MIN_INTERVAL_OVER_COST: f64 = 4.0;
const MIN_ROWS: usize = 8;
const RATE_WIDTH: f32 = 78.0;
const CONTROL_WIDTH: f32 = 50.0;

/// The responses at one moment, with the strongest first.
#[derive(Default)]
struct Rows {
    responses: Vec<Response>,
    /// The simulated time that the rates are taken over.
    time: f64,
}

#[derive(Default)]
pub struct ResponseTable {
    rows: Rows,
    pending: Option<Deferred<Rows>>,
    /// The checkpoint that the rows are of, or are being made from.
    checkpoint: Weak<State>,
    /// The run's age in seconds when a checkpoint was asked for, until its rows are there.
    asked_at: Option<f64>,
    /// The run's age in seconds at which to ask for the next.
    due_at: f64,
}

fn rate_text(rate: Rate, has_trials: bool) -> String {
    if has_trials { format!("{:.1} ± {:.1}", rate.mean, rate.deviation) } else { format!("{:.1}", rate.mean) }
}

impl ResponseTable {
    pub fn forget_rows(&mut self) {
        *self = Self::default();
    }

    /// Makes the rows of a checkpoint that is new, and asks for the next when that is due.
    fn update(&mut self, ui: &Ui, run: &Run, status: Status, requests: &mut Vec<Request>) {
        if self.pending.is_none() && !self.checkpoint.ptr_eq(&Arc::downgrade(run.checkpoint())) {
            self.checkpoint = Arc::downgrade(run.checkpoint());
            let setup = Arc::clone(run.setup());
            let state = Arc::clone(run.checkpoint());
            let rows = move || Rows {
                responses: setup.experiments().map(|experiments| experiments.responses(&state)).unwrap_or_default(),
                time: state.time,
            };
            let pending = Deferred::start(run, rows);
            // A picture has no later frame to show the result in.
            self.pending = Some(if status.is_live() { pending } else { pending.wait() });
        }
        if let Some(rows) = Deferred::take_result(&mut self.pending, ui.ctx()) {
            self.rows = rows;
            let cost = self.asked_at.take().map_or(0.0, |asked_at| run.age() - asked_at);
            self.due_at = run.age() + MIN_REFRESH_SECONDS.max(MIN_INTERVAL_OVER_COST * cost);
        }

        let is_behind = run.checkpoint().step != run.step() && !run.awaits_checkpoint();
        if is_behind && self.pending.is_none() && run.age() >= self.due_at {
            self.asked_at = Some(run.age());
            self.due_at = run.age() + MIN_REFRESH_SECONDS;
            requests.push(Command::Checkpoint.into());
        }
    }

    /// Returns the neuron that the user has clicked.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        run: &Run,
        status: Status,
        experiments: &dyn Experiments,
        requests: &mut Vec<Request>,
    ) -> Option<Subject> {
        self.update(ui, run, status, requests);
        let Rows { responses, time } = &self.rows;
        theme::section(ui, "Who responds");
        let summary = match responses.iter().filter(|response| response.rate.mean > 0.0).count() {
            0 => "No neuron has responded".to_owned(),
            1 => "1 neuron has responded".to_owned(),
            count => format!("{} neurons have responded", format_count(count as u64)),
        };
        ui.label(theme::muted(format!("{summary} in {} s.", format_number(*time))))
            .on_hover_text("Stimulated neurons are left out. With a control, the largest changes come first");

        let has_control = responses.first()?.control.is_some();
        let has_trials = run.description().has_trials;
        let mut headings = vec![Cell::new(if has_trials { "Hz ± SD" } else { "Hz" }, RATE_WIDTH).muted()];
        if has_control {
            headings.extend(["Control", "Change"].map(|heading| Cell::new(heading, CONTROL_WIDTH).muted()));
        }
        rows::show(ui, Cell::new("Neuron", 0.0).muted(), &headings, Sense::hover());

        let clicked =
            rows::show_list(ui, "responses", responses.len(), rows::rows_that_fit(ui).max(MIN_ROWS), |ui, index| {
                let response = &responses[index];
                let mut cells = vec![Cell::new(rate_text(response.rate, has_trials), RATE_WIDTH)];
                if let Some((control, change)) = response.control {
                    let colour = theme::weight_colour(theme::palette(), change.mean);
                    cells.push(Cell::new(rate_text(control, false), CONTROL_WIDTH));
                    cells.push(Cell { colour, ..Cell::new(format!("{:+.1}", change.mean), CONTROL_WIDTH) });
                }
                rows::show_neuron(ui, &experiments.identity(response.element), &cells)
            });
        Some(Subject::Element(responses[clicked?].element))
    }
}
