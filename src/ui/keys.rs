//! The keyboard. One table both handles the keys and draws the help.

use egui::{Context, Event, Key, Modifiers, Ui};

use super::dialogs::{Dialog, Purpose};
use super::{Panels, Request, theme};
use crate::benchmark::SweepPurpose;
use crate::controller::{Command, RunView};
use crate::select::{Backend, Policy};

#[derive(Clone, Copy, PartialEq)]
pub enum Shortcut {
    Policy(Policy),
    Compare,
    Crossover,
    Pause,
    Step,
    Reset,
    Undo,
    Redo,
    /// Multiplies the size.
    Resize(f64),
    /// Moves through the list of scenes.
    Scene(isize),
    Fit,
    Screenshot,
    Ask(Purpose),
    Picture,
    Present,
    Thresholds,
    Tour,
    Loop,
    AddView,
    Theme,
    HidePanels,
    FullScreen,
    Help,
}

struct Binding {
    key: Key,
    with_control: bool,
    shortcut: Shortcut,
    help: &'static str,
}

const fn plain(key: Key, shortcut: Shortcut, help: &'static str) -> Binding {
    Binding { key, with_control: false, shortcut, help }
}

const BINDINGS: [Binding; 30] = [
    plain(Key::Num1, Shortcut::Policy(Policy::Fixed(Backend::Serial)), "Run on one CPU thread"),
    plain(Key::Num2, Shortcut::Policy(Policy::Fixed(Backend::Parallel)), "Run on all CPU threads"),
    plain(Key::Num3, Shortcut::Policy(Policy::Fixed(Backend::Gpu)), "Run on the GPU"),
    plain(Key::A, Shortcut::Policy(Policy::Auto), "Let Tandem choose the backend"),
    plain(Key::C, Shortcut::Compare, "Time every backend from this moment"),
    plain(Key::X, Shortcut::Crossover, "Time this scene over its sizes"),
    plain(Key::Space, Shortcut::Pause, "Pause or play"),
    plain(Key::Period, Shortcut::Step, "Take one step"),
    plain(Key::R, Shortcut::Reset, "Start over, with the paint"),
    Binding { with_control: true, ..plain(Key::Z, Shortcut::Undo, "Undo a stroke, or what discarded it") },
    Binding { with_control: true, ..plain(Key::Y, Shortcut::Redo, "Redo") },
    plain(Key::OpenBracket, Shortcut::Resize(0.5), "Halve the size"),
    plain(Key::CloseBracket, Shortcut::Resize(2.0), "Double the size"),
    plain(Key::PageUp, Shortcut::Scene(-1), "Previous scene, or stop of a tour"),
    plain(Key::PageDown, Shortcut::Scene(1), "Next scene, or stop of a tour"),
    plain(Key::F, Shortcut::Fit, "Fit the scene in the view"),
    plain(Key::S, Shortcut::Screenshot, "Save a screenshot"),
    Binding {
        with_control: true,
        ..plain(Key::O, Shortcut::Ask(Purpose::Open), "Open a mesh, a scene, a checkpoint or a tour")
    },
    Binding { with_control: true, ..plain(Key::S, Shortcut::Ask(Purpose::SaveScene), "Save the scene") },
    Binding { with_control: true, ..plain(Key::K, Shortcut::Ask(Purpose::SaveCheckpoint), "Save a checkpoint") },
    Binding {
        with_control: true,
        ..plain(Key::E, Shortcut::Ask(Purpose::Export), "Export the results and a checkpoint")
    },
    plain(Key::P, Shortcut::Present, "Present, or stop presenting"),
    plain(Key::H, Shortcut::Thresholds, "Show the thresholds while presenting"),
    plain(Key::T, Shortcut::Tour, "Take the tour, or leave it"),
    plain(Key::L, Shortcut::Loop, "Run the tour on a loop"),
    plain(Key::V, Shortcut::AddView, "Add this view to a tour"),
    plain(Key::D, Shortcut::Theme, "Dark or light theme"),
    plain(Key::Tab, Shortcut::HidePanels, "Hide or show the panels"),
    plain(Key::F11, Shortcut::FullScreen, "Full screen"),
    plain(Key::Questionmark, Shortcut::Help, "Keys and mouse"),
];

const MOUSE: [(&str, &str); 6] = [
    ("Drag", "Orbit"),
    ("Drag on the scene", "Use the tool, if one is chosen"),
    ("Right or Shift drag", "Pan"),
    ("Wheel", "Zoom"),
    ("Click", "Show an element's values"),
    ("Double click", "Orbit round that point"),
];

impl Binding {
    fn name(&self) -> String {
        format!("{}{}", if self.with_control { "Ctrl+" } else { "" }, self.key.symbol_or_name())
    }
}

impl Shortcut {
    pub fn key_name(self) -> String {
        BINDINGS.iter().find(|binding| binding.shortcut == self).map(Binding::name).unwrap_or_default()
    }

    /// What it does and its key, for a button's tooltip.
    pub fn tooltip(self) -> String {
        let binding = BINDINGS.iter().find(|binding| binding.shortcut == self);
        binding.map(|binding| format!("{} ({})", binding.help, binding.name())).unwrap_or_default()
    }

    /// Does what the key, or its button, stands for.
    pub fn perform(self, panels: &mut Panels, requests: &mut Vec<Request>) {
        match self {
            Self::Policy(policy) => requests.push(Command::SetPolicy(policy).into()),
            Self::Compare => requests.push(Command::Compare.into()),
            Self::Crossover => requests.push(Request::SweepSizes(SweepPurpose::Crossover)),
            Self::Pause => requests.push(Command::TogglePause.into()),
            Self::Step => requests.push(Command::Step.into()),
            Self::Reset => requests.push(Command::Reset.into()),
            Self::Undo => requests.push(Command::Undo.into()),
            Self::Redo => requests.push(Command::Redo.into()),
            Self::Resize(factor) => requests.push(Command::ScaleSize(factor).into()),
            Self::Scene(offset) => requests.push(Request::StepScenes(offset)),
            Self::Fit => panels.viewport.camera.fit(),
            Self::Screenshot => requests.push(Request::Screenshot),
            Self::Ask(purpose) => requests.push(Request::Ask(purpose)),
            Self::Picture => panels.dialog = Some(Dialog::picture(panels.appearance)),
            Self::Present => {
                (panels.presentation.is_on, panels.appearance.are_hidden) = (!panels.presentation.is_on, false)
            }
            Self::Thresholds => panels.presentation.shows_thresholds ^= true,
            Self::Tour => requests.push(Request::ToggleTour),
            Self::Loop => requests.push(Request::ToggleTourLoop),
            Self::AddView => panels.dialog = Some(Dialog::Caption(String::new())),
            Self::Theme => panels.appearance.is_light ^= true,
            Self::HidePanels => panels.appearance.are_hidden ^= true,
            Self::FullScreen => requests.push(Request::ToggleFullScreen),
            Self::Help => panels.dialog = panels.dialog.is_none().then_some(Dialog::Help),
        }
    }
}

/// Performs the shortcuts that were pressed, unless the user is typing.
pub fn handle(context: &Context, panels: &mut Panels, run_view: &RunView, requests: &mut Vec<Request>) {
    if context.text_edit_focused() || panels.dialog.as_ref().is_some_and(Dialog::takes_text) {
        return;
    }
    let has_card = panels.dialog.is_some() || run_view.comparison.is_some() || run_view.size_sweep.is_some();
    if !has_card && context.input(|input| input.key_pressed(Key::Escape)) {
        panels.presentation.is_on = false;
    }
    let mut pressed = Vec::new();
    context.input_mut(|input| {
        input.events.retain(|event| {
            let &Event::Key { key, pressed: true, repeat, modifiers, .. } = event else { return true };
            let Some(binding) =
                BINDINGS.iter().find(|binding| binding.key == key && binding.with_control == is_control(modifiers))
            else {
                return true;
            };
            // Many programs have Redo there too.
            let shortcut =
                if binding.shortcut == Shortcut::Undo && modifiers.shift { Shortcut::Redo } else { binding.shortcut };
            pressed.extend((!repeat || shortcut == Shortcut::Step).then_some(shortcut));
            false
        });
    });
    for shortcut in pressed {
        context.request_repaint();
        // egui would also take Tab as a move of the focus.
        context.memory_mut(|memory| memory.move_focus(egui::FocusDirection::None));
        shortcut.perform(panels, requests);
    }
}

/// AltGr, which some layouts need for a bracket, arrives as Control with Alt.
fn is_control(modifiers: Modifiers) -> bool {
    modifiers.command && !modifiers.alt
}

pub fn show_help(ui: &mut Ui) {
    let table = |ui: &mut Ui, title: &str, rows: Vec<(String, &str)>| {
        ui.vertical(|ui| {
            theme::section(ui, title);
            egui::Grid::new(title).spacing([18.0, 3.0]).show(ui, |ui| {
                for (input, help) in rows {
                    ui.label(egui::RichText::new(input).color(theme::palette().warning));
                    ui.label(help);
                    ui.end_row();
                }
            });
        });
    };
    let mut first: Vec<_> = BINDINGS.iter().map(|binding| (binding.name(), binding.help)).collect();
    let second = first.split_off((BINDINGS.len() + MOUSE.len()) / 2 + 1);
    ui.horizontal_top(|ui| {
        table(ui, "Keys", first);
        ui.add_space(24.0);
        ui.vertical(|ui| {
            table(ui, "More keys", second);
            table(ui, "Mouse", MOUSE.map(|(input, help)| (input.to_owned(), help)).into());
        });
    });
}
