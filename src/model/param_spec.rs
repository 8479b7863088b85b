//! A parameter's declaration, without its Rust type. The panel, scene files, `--set` and `list` all read these.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use super::numbers::{parse_count, parse_number};
use super::paths::is_same_file;

/// The value of an empty list of elements.
pub(super) const NO_ELEMENTS: &str = "none";

/// What values a parameter takes. Ranges include both ends.
#[derive(Clone, Copy, Debug)]
pub enum ParamKind {
    /// A real number.
    Real { min: f64, max: f64 },
    /// Any finite number. Its slider has these ends.
    Number { slider: [f64; 2] },
    /// A formula, which only the set-up can check.
    Formula,
    /// A whole number.
    Count { min: u64, max: u64 },
    /// A real number, or `auto`.
    RealOrAuto { min: f64, max: f64 },
    /// A whole number that overrides the scene's size, or `auto` to follow that size.
    CountOrAuto { min: u64, max: u64 },
    /// An element's number, or `auto`.
    Element,
    /// Elements' numbers with commas between them, or `none`.
    Elements,
    /// What the input calls something, such as an element or a sheet, or `auto`.
    Name,
    /// A table's column, by its name or its number from 1; or `none`, or `auto`.
    Column,
    /// On or off.
    Switch,
    /// One of these words.
    Choice(&'static [&'static str]),
    /// One of these words, or the path of a file. Text that has an extension is taken for a path.
    ChoiceOrFile(&'static [&'static str]),
}

/// A parameter's value, of any kind.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Real(f64),
    Count(u64),
    /// The word `auto`: the simulation decides.
    Auto,
    Switch(bool),
    Choice(&'static str),
    /// An absolute path.
    File(&'static str),
    /// A name from the user's input, such as that of a column or an element.
    Text(&'static str),
}

impl Value {
    /// Whether the two values are equal, or are paths of one file.
    pub fn is_equivalent_to(self, other: Self) -> bool {
        match (self, other) {
            (Self::File(first), Self::File(second)) => first == second || is_same_file(first.as_ref(), second.as_ref()),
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
    /// Among the parameters that are always shown.
    Main,
    /// Under "More parameters".
    Folded,
    /// In the panel of neurons, with the experiment.
    Experiment,
    /// Nowhere, since the parameter does nothing in this run or has a dialog of its own.
    Hidden,
}

/// What must happen for a new value of a parameter to take effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Applies {
    /// The run goes on with the new value.
    Live,
    /// The run starts over, on the same set-up.
    Reset,
    /// The set-up is built again.
    Rebuild,
}

/// The declaration of one parameter. [`super::Param`] builds one, and adds the Rust type of its value.
#[derive(Clone, Copy, Debug)]
pub struct ParamSpec {
    /// The name in scene files and in `--set`.
    pub key: &'static str,
    /// The name in the panel.
    pub label: &'static str,
    pub unit: &'static str,
    /// The sentence that the panel's tooltip and `tandem list` show.
    pub help: &'static str,
    pub kind: ParamKind,
    pub default: Value,
    pub applies: Applies,
    pub place: Place,
    /// Whether the slider is logarithmic although its range starts at 0.
    pub is_logarithmic: bool,
    /// Whether any value but `auto` overrides the scene's size.
    pub sets_size: bool,
}

impl ParamSpec {
    /// A parameter of the main panel that rebuilds the set-up when it changes.
    pub(super) const fn new(key: &'static str, label: &'static str, kind: ParamKind, default: Value) -> Self {
        Self {
            key,
            label,
            unit: "",
            help: "",
            kind,
            default,
            applies: Applies::Rebuild,
            place: Place::Main,
            is_logarithmic: false,
            sets_size: false,
        }
    }
}

impl ParamKind {
    /// The allowed values, in words.
    pub fn describe(self) -> String {
        match self {
            Self::Real { min, max } => format!("{min} to {max}"),
            Self::Count { min, max } => format!("{min} to {max}"),
            Self::RealOrAuto { min, max } => format!("auto, or {} to {}", format_compactly(min), format_compactly(max)),
            Self::CountOrAuto { min, max } => format!("auto, or {min} to {max}"),
            Self::ChoiceOrFile(choices) => format!("{}, or a file", choices.join(", ")),
            Self::Element => "auto, or a number from 0".to_owned(),
            Self::Elements => "none, or numbers from 0 such as 0,17,250".to_owned(),
            Self::Name => "auto, or an id or a name".to_owned(),
            Self::Column => "auto, none, or a column's name or number from 1".to_owned(),
            Self::Number { .. } => "a number".to_owned(),
            Self::Formula => "a formula".to_owned(),
            Self::Switch => "true or false".to_owned(),
            Self::Choice(choices) => choices.join(", "),
        }
    }

    /// The value that `text` stands for. The error is a phrase that says what is wrong or what is allowed.
    pub fn parse(self, text: &str) -> Result<Value, String> {
        let word = text.trim().to_lowercase();
        let value = match self {
            Self::Real { min, max } => {
                let real = parse_number(text)?;
                (min..=max).contains(&real).then_some(Value::Real(real))
            }
            Self::Count { min, max } => {
                let count = parse_count(text)?;
                (min..=max).contains(&count).then_some(Value::Count(count))
            }
            Self::Element | Self::RealOrAuto { .. } | Self::CountOrAuto { .. } if word == "auto" => Some(Value::Auto),
            Self::Name | Self::Column if word == "auto" => Some(Value::Auto),
            Self::Name | Self::Column => (!word.is_empty()).then(|| Value::Text(intern(text.trim().to_owned()))),
            Self::CountOrAuto { min, max } => match parse_count(text) {
                Err(problem) if parse_number(text).is_ok() => return Err(problem),
                count => count.ok().filter(|count| (min..=max).contains(count)).map(Value::Count),
            },
            Self::RealOrAuto { min, max } => Self::Real { min, max }.parse(text).ok(),
            Self::ChoiceOrFile(_) if Path::new(text.trim()).extension().is_some() => {
                Some(file_value(Path::new(text.trim())))
            }
            Self::ChoiceOrFile(choices) => Self::Choice(choices).parse(text).ok(),
            Self::Element => parse_count(text).ok().map(Value::Count),
            Self::Number { .. } => Some(Value::Real(parse_number(text)?)),
            Self::Formula => Some(Value::Text(intern(text.trim().to_owned()))),
            Self::Elements => parse_elements(&word),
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

/// A list of numbers in its standard form. It may stand in brackets, as a scene file's array does.
fn parse_elements(text: &str) -> Option<Value> {
    let words = text.trim_start_matches('[').trim_end_matches(']').split([',', ' ', ';']);
    let numbers =
        words.filter(|word| !["", NO_ELEMENTS].contains(word)).map(|word| Some(word.parse::<u32>().ok()?.to_string()));
    let list = numbers.collect::<Option<Vec<_>>>()?.join(",");
    Some(Value::Text(if list.is_empty() { NO_ELEMENTS } else { intern(list) }))
}

/// A scene file's value as the text that `--set` would be given, which is what [`ParamKind::parse`] takes.
pub fn toml_as_text(value: &toml::Value) -> String {
    match value {
        toml::Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// The number that a TOML value is, whether it is written as an integer or as a float.
pub fn toml_as_number(value: &toml::Value) -> Option<f64> {
    value.as_float().or(value.as_integer().map(|integer| integer as f64))
}

/// Concatenates two lists of parameters in a constant. `COUNT` must be the sum of their lengths, and `first` must not
/// be empty.
pub const fn concat_specs<const COUNT: usize>(first: &[ParamSpec], second: &[ParamSpec]) -> [ParamSpec; COUNT] {
    let mut all = [first[0]; COUNT];
    let (start, end) = all.split_at_mut(first.len());
    start.copy_from_slice(first);
    end.copy_from_slice(second);
    all
}

/// Writes `number` with an exponent, if that saves more than a few digits.
fn format_compactly(number: f64) -> String {
    const MAX_PLAIN_DIGITS: usize = 6;
    let plain = number.to_string();
    if plain.len() <= MAX_PLAIN_DIGITS { plain } else { format!("{number:e}") }
}

fn file_value(path: &Path) -> Value {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    Value::File(intern(absolute.to_string_lossy().into_owned()))
}

/// A copy of `text` that lives for good, so that a [`Value`] can be `Copy`. Each distinct text is leaked only once.
pub fn intern(text: String) -> &'static str {
    static KNOWN: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(&existing) = known.get(text.as_str()) {
        return existing;
    }
    let leaked: &'static str = text.leak();
    known.insert(leaked);
    leaked
}
