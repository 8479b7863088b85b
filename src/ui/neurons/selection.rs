//! The neuron or the population that the user has chosen: what can be done to it, and a neuron's partners.

use std::sync::Arc;

use egui::{Button, DragValue, RichText, Ui};

use super::rows::{self, Cell};
use crate::controller::Command;
use crate::model::{Addition, Experiments, Partner, Partners, Role, Subject, format_number, format_size};
use crate::run::Run;
use crate::select::format_count;
use crate::ui::deferred::Deferred;
use crate::ui::request::Request;
use crate::ui::theme;

/// The rate of Shiu et al. (2024), in Hz.
const DEFAULT_RATE: f64 = 150.0;
const MAX_RATE: f64 = 10_000.0;
const MAX_PARTNER_ROWS: usize = 5;
const WEIGHT_WIDTH: f32 = 50.0;
const POPULATION_WIDTH: f32 = 100.0;

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Inputs,
    Outputs,
}

impl Side {
    fn of(self, partners: &Partners) -> &[Partner] {
        match self {
            Self::Inputs => &partners.inputs,
            Self::Outputs => &partners.outputs,
        }
    }
}

pub struct Selection {
    subject: Option<Subject>,
    /// The partners of the chosen neuron, once they have been found.
    partners: Option<Partners>,
    pending: Option<Deferred<Partners>>,
    /// Which partners are listed. None are once an experiment has been started, which leaves room for its responses.
    side: Option<Side>,
    /// The rate of the next stimulus, in Hz.
    rate: f64,
}

impl Default for Selection {
    fn default() -> Self {
        Self { subject: None, partners: None, pending: None, side: None, rate: DEFAULT_RATE }
    }
}

impl Selection {
    pub fn select(&mut self, subject: Subject) {
        self.subject = Some(subject);
        self.side.get_or_insert(Side::Outputs);
        self.forget_partners();
    }

    pub fn forget_partners(&mut self) {
        self.partners = None;
        self.pending = None;
    }

    /// The chosen neuron, and the partners that are listed.
    pub fn highlight(&self) -> Option<(usize, &[Partner])> {
        let Some(Subject::Element(element)) = self.subject else { return None };
        let listed = self.side.zip(self.partners.as_ref()).map(|(side, partners)| side.of(partners));
        Some((element, listed.unwrap_or_default()))
    }

    /// Returns the partner that the user has clicked.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        run: &Run,
        experiments: &dyn Experiments,
        requests: &mut Vec<Request>,
    ) -> Option<Subject> {
        let subject = self.subject.clone()?;
        let (title, details, role) = match &subject {
            Subject::Group { name, size } => (name.clone(), format_size(*size as u64, "neurons"), Role::default()),
            Subject::Element(element) => {
                let identity = experiments.identity(*element);
                match identity.name.as_str() {
                    "" => (identity.id, identity.population, identity.role),
                    name => (name.to_owned(), format!("{}, {}", identity.id, identity.population), identity.role),
                }
            }
        };

        let (_, close_button) = egui::Sides::new().shrink_left().truncate().show(
            ui,
            |ui| {
                ui.label(RichText::new(title).strong());
                ui.label(theme::muted(details));
            },
            |ui| ui.small_button("Close"),
        );
        if let Some(addition) = self.show_buttons(ui, role) {
            requests.push(Command::AddToLayout(experiments.addition(&subject, addition)).into());
            self.side = None;
        }
        if close_button.clicked() {
            self.subject = None;
        }

        let Subject::Element(element) = subject else { return None };
        self.find_partners(ui, run, element);
        self.show_partners(ui, experiments).map(Subject::Element)
    }

    /// Returns what the user wants added to the experiment. What the `role` has already cannot be added again.
    fn show_buttons(&mut self, ui: &mut Ui, role: Role) -> Option<Addition> {
        let mut chosen = None;
        let stimulus = Addition::Stimulus { rate: self.rate };
        let mut button = |ui: &mut Ui, label: &str, is_done: bool, help: &str, addition| {
            let help = format!("{help}. It starts the run over");
            if ui.add_enabled(!is_done, Button::new(label)).on_hover_text(help).clicked() {
                chosen = Some(addition);
            }
        };
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            button(ui, "Stimulate at", role.is_stimulated, "Makes it fire at random, at this rate", stimulus);
            ui.add(DragValue::new(&mut self.rate).range(0.0..=MAX_RATE).suffix(" Hz"));
            button(ui, "Silence", role.is_silenced, "Keeps its spikes from reaching anyone", Addition::Silencing);
            button(ui, "Record", role.is_recorded, "Plots and exports its potential", Addition::Recording);
        });
        chosen
    }

    fn find_partners(&mut self, ui: &Ui, run: &Run, element: usize) {
        if self.partners.is_none() && self.pending.is_none() {
            let setup = Arc::clone(run.setup());
            let state = Arc::clone(run.checkpoint());
            let params = run.scene().params.clone();
            self.pending = Some(Deferred::start(run, move || {
                setup
                    .experiments()
                    .map(|experiments| experiments.partners(element, &state, &params))
                    .unwrap_or_default()
            }));
        }
        if let Some(partners) = Deferred::take_result(&mut self.pending, ui.ctx()) {
            self.partners = Some(partners);
        }
    }

    /// Returns the index of the partner that the user has clicked.
    fn show_partners(&mut self, ui: &mut Ui, experiments: &dyn Experiments) -> Option<usize> {
        let partners = self.partners.as_ref()?;
        ui.horizontal(|ui| {
            for (side, label) in [(Side::Inputs, "Inputs"), (Side::Outputs, "Outputs")] {
                let label = format!("{label}: {}", format_count(side.of(partners).len() as u64));
                let is_listed = self.side == Some(side);
                let help = "Its partners with their weights, the strongest first. A negative weight inhibits";
                if ui.selectable_label(is_listed, label).on_hover_text(help).clicked() {
                    self.side = (!is_listed).then_some(side);
                }
            }
        });

        let partners = self.side?.of(partners);
        let clicked = rows::show_list(ui, "partners", partners.len(), MAX_PARTNER_ROWS, |ui, index| {
            let partner = partners[index];
            let identity = experiments.identity(partner.element);
            let weight = Cell {
                colour: theme::weight_colour(theme::palette(), partner.weight),
                ..Cell::new(format_number(partner.weight), WEIGHT_WIDTH)
            };
            rows::show_neuron(ui, &identity, &[Cell::new(&identity.population, POPULATION_WIDTH).muted(), weight])
        });
        Some(partners[clicked?].element)
    }
}
