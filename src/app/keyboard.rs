//! Correcting egui's key events, so that shortcuts work on every layout and in whatever order keys are released.
//!
//! egui names a key by the character that it types, and that can change while it is held: `?` comes up as `/` if Shift
//! is released first. egui would then take `?` to be held for ever. So each key is followed by its physical position.

use std::collections::HashMap;

use egui::{Event, Key};
use winit::keyboard::{Key as LogicalKey, KeyCode, PhysicalKey};

/// The letters of the Latin script, with and without accents, lie below this.
const END_OF_LATIN: char = '\u{250}';

/// The parts of winit's key event that matter here.
pub struct Stroke<'a> {
    physical: PhysicalKey,
    logical: &'a LogicalKey,
    is_repeat: bool,
}

impl<'a> From<&'a winit::event::KeyEvent> for Stroke<'a> {
    fn from(event: &'a winit::event::KeyEvent) -> Self {
        Self { physical: event.physical_key, logical: &event.logical_key, is_repeat: event.repeat }
    }
}

#[derive(Default)]
pub struct Keyboard {
    /// What each key that is held meant when it went down.
    held: HashMap<PhysicalKey, Option<Key>>,
}

impl Keyboard {
    /// Corrects the `events` that egui-winit has made of `stroke`.
    pub fn correct(&mut self, stroke: Stroke, events: Vec<Event>) -> Vec<Event> {
        let mut corrected = Vec::new();
        for event in events {
            let Event::Key { key, physical_key, pressed, modifiers, .. } = event else {
                corrected.push(event);
                continue;
            };
            let event = |key, pressed| Event::Key { key, physical_key, pressed, repeat: false, modifiers };

            if !pressed {
                corrected.extend(self.held.remove(&stroke.physical).flatten().map(|key| event(key, false)));
            } else if stroke.is_repeat {
                corrected.extend(self.held.get(&stroke.physical).copied().flatten().map(|key| event(key, true)));
            } else {
                let meant = meaning(&stroke, key, modifiers);
                self.held.insert(stroke.physical, meant);
                // The last release may have gone to another window, and egui would then take this for a repeat.
                corrected.extend(meant.into_iter().flat_map(|key| [event(key, false), event(key, true)]));
            }
        }
        corrected
    }
}

/// What the user means by `stroke`. `guess` is egui's key for the character or, if it has none, for the position.
fn meaning(stroke: &Stroke, guess: Key, modifiers: egui::Modifiers) -> Option<Key> {
    // French and Czech layouts have the digits on Shift, and they should work without it.
    let digit = match stroke.physical {
        PhysicalKey::Code(KeyCode::Digit1) => Some(Key::Num1),
        PhysicalKey::Code(KeyCode::Digit2) => Some(Key::Num2),
        PhysicalKey::Code(KeyCode::Digit3) => Some(Key::Num3),
        _ => None,
    };
    let is_bracket = matches!(guess, Key::OpenBracket | Key::CloseBracket);
    if digit.is_some() && modifiers.is_none() && !is_bracket {
        return digit;
    }

    // The position stands in for a letter of another script. It must not for `ü`, which lies where English has `[`.
    match stroke.logical {
        LogicalKey::Dead(_) => None,
        LogicalKey::Character(text) if Key::from_name(text).is_none() => {
            text.chars().any(|letter| letter.is_alphabetic() && letter >= END_OF_LATIN).then_some(guess)
        }
        _ => Some(guess),
    }
}

#[cfg(test)]
mod tests {
    use egui::Modifiers;

    use super::*;

    /// A key event: the position, the character, egui-winit's key for them, and whether it is a press or a repeat.
    type Typed = (KeyCode, &'static str, Key, Motion);

    #[derive(Clone, Copy, PartialEq)]
    enum Motion {
        Down,
        Repeat,
        Up,
    }
    use Motion::{Down, Repeat, Up};

    /// The keys that egui takes to have been pressed anew.
    fn fresh_presses(strokes: &[Typed]) -> Vec<Key> {
        let mut keyboard = Keyboard::default();
        let mut input = egui::RawInput::default();
        for &(code, text, key, motion) in strokes {
            let logical = &LogicalKey::Character(text.into());
            let stroke = Stroke { physical: PhysicalKey::Code(code), logical, is_repeat: motion == Repeat };
            let pressed = motion != Up;
            let event = Event::Key { key, physical_key: None, pressed, repeat: false, modifiers: Modifiers::NONE };
            input.events.extend(keyboard.correct(stroke, vec![event]));
        }

        let state = egui::InputState::default().begin_pass(input, false, 1.0, Default::default());
        let fresh_press = |event: &Event| match *event {
            Event::Key { key, pressed: true, repeat: false, .. } => Some(key),
            _ => None,
        };
        state.events.iter().filter_map(fresh_press).collect()
    }

    #[test]
    fn a_key_works_again_after_its_modifier_was_released_first_or_its_release_was_lost() {
        let down = (KeyCode::Digit8, "[", Key::OpenBracket, Down);
        let as_digit = |motion| (KeyCode::Digit8, "8", Key::Num8, motion);
        assert_eq!(fresh_presses(&[down, as_digit(Repeat), as_digit(Up), down, down]), [Key::OpenBracket; 3]);
    }

    #[test]
    fn a_position_stands_in_for_digits_and_other_scripts_but_not_for_accented_letters() {
        let strokes = [
            (KeyCode::Digit1, "+", Key::Plus, Down),
            (KeyCode::Digit2, "é", Key::Num2, Down),
            (KeyCode::BracketLeft, "ü", Key::OpenBracket, Down),
            (KeyCode::BracketRight, "$", Key::CloseBracket, Down),
            (KeyCode::KeyP, "з", Key::P, Down),
        ];
        assert_eq!(fresh_presses(&strokes), [Key::Num1, Key::Num2, Key::P]);
    }
}
