//! The keyboard. One table both handles the keys and draws the help.

use egui::{Context, Event, Key, Modifiers, Ui};

use super::request::PathPurpose;
use super::theme;
use crate::controller::COMMAND_KEY;
use crate::select::{Backend, Policy};

/// Something that a key, a button or a menu entry does. `Panels::perform` carries it out.
#[derive(Clone, Copy, PartialEq)]
pub enum Shortcut {
    Policy(Policy),
    /// Starts a race, or leaves the one that runs.
    Race,
    /// Races with the lanes at the same step, or goes back to giving them the same time.
    SameStep,
    Compare,
    Crossover,
    Why,
    Sweep,
    Pause,
    Step,
    Reset,
    Undo,
    Redo,
    /// Multiplies the scene's size by this factor.
    ScaleSize(f64),
    /// Moves by this offset through the scenes, or through a tour's stops.
    StepScenes(isize),
    Fit,
    Screenshot,
    AskForPath(PathPurpose),
    /// Asks for a picture's size, and then saves it.
    Picture,
    Present,
    /// Presents in full screen. Unlike [`Self::Present`], it never stops that.
    StartPresenting,
    /// Turns the screen black until the next key or click.
    Blank,
    Thresholds,
    Tour,
    Loop,
    AddView,
    EditTour,
    Gallery,
    Theme,
    HidePanels,
    FullScreen,
    Help,
}

/// What changes the meaning of a key.
#[derive(Clone, Copy)]
pub struct KeySituation {
    /// Whether a presentation or a tour is on, so that keys may come from a presenter's clicker.
    pub is_presenting: bool,
    pub is_paused: bool,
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

const fn control(key: Key, shortcut: Shortcut, help: &'static str) -> Binding {
    Binding { key, with_control: true, shortcut, help }
}

const BINDINGS: [Binding; 37] = [
    plain(Key::G, Shortcut::Race, "Race the backends, or leave the race"),
    plain(Key::M, Shortcut::SameStep, "Race at the same step, or in the same time"),
    plain(Key::Num1, Shortcut::Policy(Policy::Fixed(Backend::Serial)), "Run on one CPU thread"),
    plain(Key::Num2, Shortcut::Policy(Policy::Fixed(Backend::Parallel)), "Run on all CPU threads"),
    plain(Key::Num3, Shortcut::Policy(Policy::Fixed(Backend::Gpu)), "Run on the GPU"),
    plain(Key::A, Shortcut::Policy(Policy::Auto), "Let Tandem choose by what it measures"),
    plain(Key::C, Shortcut::Compare, "Time every backend from this moment"),
    plain(Key::X, Shortcut::Crossover, "Time this scene over its sizes"),
    plain(Key::W, Shortcut::Why, "Show where the time of a step goes"),
    plain(Key::Space, Shortcut::Pause, "Pause or play"),
    plain(Key::Period, Shortcut::Step, "Take one step"),
    plain(Key::R, Shortcut::Reset, "Start over, with the paint"),
    control(Key::Z, Shortcut::Undo, "Undo a stroke, or what discarded it"),
    control(Key::Y, Shortcut::Redo, "Redo"),
    plain(Key::OpenBracket, Shortcut::ScaleSize(0.5), "Halve the size"),
    plain(Key::CloseBracket, Shortcut::ScaleSize(2.0), "Double the size"),
    plain(Key::PageUp, Shortcut::StepScenes(-1), "Previous scene, or stop of a tour"),
    plain(Key::PageDown, Shortcut::StepScenes(1), "Next scene, or stop of a tour"),
    plain(Key::N, Shortcut::Gallery, "Choose among all the scenes"),
    plain(Key::F, Shortcut::Fit, "Fit the scene in the view"),
    plain(Key::S, Shortcut::Screenshot, "Save a screenshot"),
    control(Key::O, Shortcut::AskForPath(PathPurpose::Open), "Open a mesh, a scene, a checkpoint or a tour"),
    control(Key::S, Shortcut::AskForPath(PathPurpose::SaveScene), "Save the scene"),
    control(Key::K, Shortcut::AskForPath(PathPurpose::SaveCheckpoint), "Save a checkpoint"),
    control(Key::E, Shortcut::AskForPath(PathPurpose::Export), "Export the results and a checkpoint"),
    plain(Key::P, Shortcut::Present, "Present, or stop presenting"),
    plain(Key::F5, Shortcut::StartPresenting, "Present; the arrows then move on"),
    plain(Key::B, Shortcut::Blank, "Blank the screen while presenting"),
    plain(Key::H, Shortcut::Thresholds, "Show the thresholds while presenting"),
    plain(Key::T, Shortcut::Tour, "Take the tour, or leave it"),
    plain(Key::L, Shortcut::Loop, "Run the tour on a loop"),
    plain(Key::V, Shortcut::AddView, "Add this view to a tour"),
    plain(Key::E, Shortcut::EditTour, "Edit the tour's stops"),
    plain(Key::D, Shortcut::Theme, "Dark or light theme"),
    plain(Key::Tab, Shortcut::HidePanels, "Hide or show the panels"),
    plain(Key::F11, Shortcut::FullScreen, "Full screen"),
    plain(Key::Questionmark, Shortcut::Help, "Keys and mouse"),
];

/// Each use of the mouse, with what it does.
const MOUSE_HELP: [(&str, &str); 6] = [
    ("Drag", "Orbit"),
    ("Drag on the scene", "Use the tool, if one is chosen"),
    ("Right or Shift drag", "Pan"),
    ("Wheel", "Zoom"),
    ("Click", "Show an element's values"),
    ("Double click", "Orbit round that point"),
];

impl Binding {
    fn name(&self) -> String {
        let key = self.key.symbol_or_name();
        match self.shortcut {
            // macOS keeps F11 for showing the desktop.
            Shortcut::FullScreen if cfg!(target_os = "macos") => "Ctrl+Cmd+F".to_owned(),
            _ if self.with_control => format!("{COMMAND_KEY}+{key}"),
            _ => key.to_owned(),
        }
    }
}

impl Shortcut {
    /// The name of the shortcut's key, such as "Ctrl+S". Empty if it has no key.
    pub fn key_name(self) -> String {
        self.binding().map(Binding::name).unwrap_or_default()
    }

    /// What the shortcut does and its key, for a button's tooltip. Empty if it has no key.
    pub fn tooltip(self) -> String {
        self.binding().map(|binding| format!("{} ({})", binding.help, binding.name())).unwrap_or_default()
    }

    /// Shows a button for each label and shortcut. Returns the shortcut whose button was clicked.
    pub fn buttons(ui: &mut Ui, buttons: &[(&str, Self)]) -> Option<Self> {
        let mut clicked = None;
        for &(label, shortcut) in buttons {
            if ui.button(label).on_hover_text(shortcut.tooltip()).clicked() {
                clicked = Some(shortcut);
            }
        }
        clicked
    }

    fn binding(self) -> Option<&'static Binding> {
        BINDINGS.iter().find(|binding| binding.shortcut == self)
    }

    /// The shortcut that `key` stands for while `modifiers` are held.
    fn from_key(key: Key, modifiers: Modifiers, situation: KeySituation) -> Option<Self> {
        match key {
            Key::ArrowRight | Key::ArrowDown if situation.is_presenting => return Some(Self::StepScenes(1)),
            Key::ArrowLeft | Key::ArrowUp if situation.is_presenting => return Some(Self::StepScenes(-1)),
            // A clicker's button for a blank screen sends either of these.
            Key::Period if situation.is_presenting && !situation.is_paused => return Some(Self::Blank),
            Key::B if !situation.is_presenting => return None,
            Key::F if modifiers.mac_cmd && modifiers.ctrl => return Some(Self::FullScreen),
            _ => {}
        }

        // Some layouts type these with Option, or with AltGr, which can arrive as Control with Alt. Any other key that
        // comes with Alt is meant for the desktop.
        let may_need_alt = matches!(key, Key::OpenBracket | Key::CloseBracket | Key::Questionmark);
        if modifiers.alt && !may_need_alt {
            return None;
        }
        let with_control = (modifiers.command || modifiers.ctrl) && !modifiers.alt;
        let binding = BINDINGS.iter().find(|binding| binding.key == key && binding.with_control == with_control)?;

        // Many programs have Redo on Ctrl+Shift+Z too.
        let is_redo = binding.shortcut == Self::Undo && modifiers.shift;
        Some(if is_redo { Self::Redo } else { binding.shortcut })
    }
}

/// Returns the shortcuts that were pressed in this frame, and removes their events so that no widget sees them.
/// A key that is held down repeats only for [`Shortcut::Step`].
pub fn take_pressed(context: &Context, situation: KeySituation) -> Vec<Shortcut> {
    let mut pressed = Vec::new();
    context.input_mut(|input| {
        input.events.retain(|event| {
            let &Event::Key { key, pressed: true, repeat, modifiers, .. } = event else { return true };
            let Some(shortcut) = Shortcut::from_key(key, modifiers, situation) else { return true };
            if !repeat || shortcut == Shortcut::Step {
                pressed.push(shortcut);
            }
            false
        });
    });

    if !pressed.is_empty() {
        context.request_repaint();
        // egui would also take Tab as a move of the focus.
        context.memory_mut(|memory| memory.move_focus(egui::FocusDirection::None));
    }
    pressed
}

/// Whether any key went down in this frame. The keys' events are removed, so that they do nothing else.
pub fn take_any_press(context: &Context) -> bool {
    let is_press = |event: &Event| matches!(event, Event::Key { pressed: true, repeat: false, .. });
    let was_pressed = context.input(|input| input.events.iter().any(is_press));
    context.input_mut(|input| input.events.retain(|event| !matches!(event, Event::Key { .. })));
    was_pressed
}

/// Shows the keys and the uses of the mouse in two columns of about the same height.
pub fn show_help(ui: &mut Ui) {
    let keys: Vec<_> = BINDINGS.iter().map(|binding| (binding.name(), binding.help)).collect();
    let left_row_count = (BINDINGS.len() + MOUSE_HELP.len()) / 2 + 1;
    let (left_keys, right_keys) = keys.split_at(left_row_count);

    ui.horizontal_top(|ui| {
        show_help_table(ui, "Keys", left_keys);
        ui.add_space(24.0);
        ui.vertical(|ui| {
            show_help_table(ui, "More keys", right_keys);
            show_help_table(ui, "Mouse", &MOUSE_HELP);
        });
    });
}

/// Shows a table in which each row is an input and what it does.
fn show_help_table(ui: &mut Ui, title: &str, rows: &[(impl AsRef<str>, &str)]) {
    ui.vertical(|ui| {
        theme::section(ui, title);
        egui::Grid::new(title).spacing([18.0, 0.0]).show(ui, |ui| {
            for (input, help) in rows {
                ui.label(egui::RichText::new(input.as_ref()).color(theme::palette().warning));
                ui.label(*help);
                ui.end_row();
            }
        });
    });
}
