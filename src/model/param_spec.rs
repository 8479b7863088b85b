//! A parameter's declaration, without its Rust type. The panel, scene files, `--set` and `list` all read these.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use super::numbers::{parse_count, parse_number};
use super::paths::is_same_file;

/// What values a parameter takes. Ranges include both ends.
#[derive(Clone, Copy, Debug)]
pub enum ParamKind {
    Real {
        min: f64,
        max: f64,
    },
    Count {
        min: u64,
        max: u64,
    },
    /// A real number, or `auto`.
    Automatic {
        min: f64,
        max: f64,
    },
    /// A count that sets the size, or `auto` to follow it.
    CountOrAuto {
        min: u64,
        max: u64,
    },
    /// An element's number, or `auto`.
    Element,
    /// What the input calls an element, or `auto`.
    ElementName,
    /// A table's column, by its name or its number from 1; or `none`, or `auto`.
    Column,
    Switch,
    Choice(&'static [&'static str]),
    /// One of these words, or the path of a file.
    ChoiceOrFile(&'static [&'static str]),
}

/// A parameter's value, of any kind.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Real(f64),
    Count(u64),
    Auto,
    Switch(bool),
    Choice(&'static str),
    /// An absolute path.
    File(&'static str),
    /// A name that the user's input has.
    Text(&'static str),
}

impl Value {
    /// Whether the two are equal, or are paths of one file.
    pub fn means_the_same(self, other: Self) -> bool {
        match (self, other) {
            (Self::File(own), Self::File(others)) => own == others || is_same_file(own.as_ref(), others.as_ref()),
            _ => self == other,
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Real(value) => value.fmt(formatter),
            Self::Count(value) => value.fmt(formatter),
            Self::Auto => "auto".fmt(formatter),
            Self::Switch(value) => value.fmt(formatter),
            Self::Choice(value) | Self::File(value) | Self::Text(value) => value.fmt(formatter),
        }
    }
}

impl serde::Serialize for Value {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Real(value) => serializer.serialize_f64(value),
            Self::Count(value) => serializer.serialize_u64(value),
            Self::Switch(value) => serializer.serialize_bool(value),
            Self::Auto | Self::Choice(_) | Self::File(_) | Self::Text(_) => serializer.collect_str(self),
        }
    }
}

/// Where the panel shows a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Main,
    /// Under "More parameters".
    Folded,
    /// Nowhere, since the parameter does nothing in this run or has a dialog of its own.
    Hidden,
}

/// What a change to a parameter takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Applies {
    /// The run goes on with the new value.
    Live,
    /// The run starts over, on the same set-up.
    Reset,
    /// The set-up is built again.
    Rebuild,
}

/// The declaration of one parameter.
#[derive(Clone, Copy, Debug)]
pub struct ParamSpec {
    pub key: &'static str,
    pub label: &'static str,
    pub unit: &'static str,
    pub help: &'static str,
    pub kind: ParamKind,
    pub default: Value,
    pub applies: Applies,
    pub place: Place,
}

impl ParamKind {
    /// The allowed values, in words.
    pub fn describe(self) -> String {
        match self {
            Self::Real { min, max } => format!("{min} to {max}"),
            Self::Count { min, max } => format!("{min} to {max}"),
            Self::Automatic { min, max } => format!("auto, or {} to {}", shortest(min), shortest(max)),
            Self::CountOrAuto { min, max } => format!("auto, or {min} to {max}"),
            Self::ChoiceOrFile(choices) => format!("{}, or a file", choices.join(", ")),
            Self::Element => "auto, or a number from 0".to_owned(),
            Self::ElementName => "auto, or an id".to_owned(),
            Self::Column => "auto, none, or a column's name or number from 1".to_owned(),
            Self::Switch => "true or false".to_owned(),
            Self::Choice(choices) => choices.join(", "),
        }
    }

    pub fn parse(self, text: &str) -> Result<Value, String> {
        let word = text.trim().to_lowercase();
        let value = match self {
            Self::Real { min, max } => {
                Some(parse_number(text)?).filter(|value| (min..=max).contains(value)).map(Value::Real)
            }
            Self::Count { min, max } => {
                Some(parse_count(text)?).filter(|value| (min..=max).contains(value)).map(Value::Count)
            }
            Self::Element | Self::Automatic { .. } | Self::CountOrAuto { .. } if word == "auto" => Some(Value::Auto),
            Self::ElementName | Self::Column if word == "auto" => Some(Value::Auto),
            Self::ElementName | Self::Column => {
                (!word.is_empty()).then(|| Value::Text(interned(text.trim().to_owned())))
            }
            Self::CountOrAuto { min, max } => Self::Count { min, max }.parse(text).ok(),
            Self::Automatic { min, max } => Self::Real { min, max }.parse(text).ok(),
            Self::ChoiceOrFile(_) if Path::new(text.trim()).extension().is_some() => Some(file(Path::new(text.trim()))),
            Self::ChoiceOrFile(choices) => Self::Choice(choices).parse(text).ok(),
            Self::Element => parse_count(text).ok().map(Value::Count),
            Self::Switch => match word.as_str() {
                "true" | "yes" | "on" | "1" => Some(Value::Switch(true)),
                "false" | "no" | "off" | "0" => Some(Value::Switch(false)),
                _ => None,
            },
            Self::Choice(choices) => choices.iter().find(|choice| **choice == word).map(|choice| Value::Choice(choice)),
        };
        value.ok_or_else(|| format!("\"{text}\" is not allowed; use {}", self.describe()))
    }
}

/// Two lists of parameters as one.
pub const fn joined<const COUNT: usize>(first: &[ParamSpec], second: &[ParamSpec]) -> [ParamSpec; COUNT] {
    let mut all = [first[0]; COUNT];
    let (start, end) = all.split_at_mut(first.len());
    start.copy_from_slice(first);
    end.copy_from_slice(second);
    all
}

/// Writes `number` with an exponent, if that saves more than a few digits.
fn shortest(number: f64) -> String {
    const MAX_PLAIN_DIGITS: usize = 6;
    let plain = number.to_string();
    if plain.len() <= MAX_PLAIN_DIGITS { plain } else { format!("{number:e}") }
}

fn file(path: &Path) -> Value {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    Value::File(interned(absolute.to_string_lossy().into_owned()))
}

/// Each distinct text is kept for good, so that values stay `Copy`.
fn interned(text: String) -> &'static str {
    static KNOWN: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    let kept = known.get(text.as_str()).copied().unwrap_or_else(|| text.leak());
    known.insert(kept);
    kept
}
