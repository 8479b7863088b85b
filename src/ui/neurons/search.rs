//! The box in which a neuron or a population is looked for, and the list of what it finds.

use std::sync::Arc;

use egui::{Key, Sense, TextEdit, Ui};

use super::rows::{self, Cell};
use crate::model::{Experiments, Subject};
use crate::run::Run;
use crate::select::format_count;
use crate::ui::deferred::Deferred;
use crate::ui::theme;

const MAX_ROWS: usize = 6;
const DETAIL_WIDTH: f32 = 130.0;

#[derive(Default)]
pub struct Search {
    text: String,
    /// The text that `results` are for.
    searched_text: String,
    results: Vec<Subject>,
    pending: Option<Deferred<(String, Vec<Subject>)>>,
    /// Set by Enter, until the results for the text are there.
    takes_first_result: bool,
}

impl Search {
    pub fn forget_results(&mut self) {
        *self = Self { text: std::mem::take(&mut self.text), ..Self::default() };
    }

    /// Brings the results up to date, and returns whether they are.
    fn update(&mut self, ui: &Ui, run: &Run) -> bool {
        if self.pending.is_none() && self.text != self.searched_text {
            let setup = Arc::clone(run.setup());
            let text = self.text.clone();
            self.pending = Some(Deferred::start(run, move || {
                let results = setup.experiments().map(|experiments| experiments.search(&text)).unwrap_or_default();
                (text, results)
            }));
        }
        if let Some(found) = Deferred::take_result(&mut self.pending, ui.ctx()) {
            (self.searched_text, self.results) = found;
            ui.ctx().request_repaint();
        }
        self.text == self.searched_text
    }

    /// Returns what the user has chosen, by a click or with Enter.
    pub fn show(&mut self, ui: &mut Ui, run: &Run, experiments: &dyn Experiments) -> Option<Subject> {
        let edit = TextEdit::singleline(&mut self.text).hint_text("Find an id, a name or a population");
        let response = ui.add(edit.desired_width(f32::INFINITY).background_color(theme::palette().control));
        self.takes_first_result |= response.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        if self.text.trim().is_empty() {
            self.takes_first_result = false;
            return None;
        }

        let is_current = self.update(ui, run);
        if is_current && self.results.is_empty() {
            ui.label(theme::muted("No neuron or population has that in its id or name."));
        }
        let clicked = rows::show_list(ui, "found", self.results.len(), MAX_ROWS, |ui, index| {
            show_result(ui, &self.results[index], experiments)
        });

        let entered = (is_current && std::mem::take(&mut self.takes_first_result)).then_some(0);
        let chosen = self.results.get(clicked.or(entered)?)?.clone();
        *self = Self::default();
        Some(chosen)
    }
}

fn show_result(ui: &mut Ui, subject: &Subject, experiments: &dyn Experiments) -> bool {
    match subject {
        Subject::Group { name, size } => {
            let size = Cell::new(format!("all {}", format_count(*size as u64)), DETAIL_WIDTH).muted();
            rows::show(ui, Cell::new(name, 0.0), &[size], Sense::click()).clicked()
        }
        Subject::Element(element) => {
            let identity = experiments.identity(*element);
            let detail = if identity.name.is_empty() { &identity.population } else { &identity.id };
            rows::show_neuron(ui, &identity, &[Cell::new(detail, DETAIL_WIDTH).muted()])
        }
    }
}
