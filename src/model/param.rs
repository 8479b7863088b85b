//! Typed handles of parameters. A simulation declares each once, as a constant, and reads it with `params.get(HANDLE)`.

use std::marker::PhantomData;
use std::path::Path;

use super::param_spec::{Applies, NO_ELEMENTS, ParamKind, ParamSpec, Place, Value};
use crate::columns::Role;

/// A parameter whose value has the Rust type `T`.
///
/// Every constructor gives a parameter that is among the panel's main ones, and that rebuilds the set-up when it
/// changes. [`Self::folded`], [`Self::live`] and [`Self::restarts`] say otherwise.
#[derive(Clone, Copy, Debug)]
pub struct Param<T> {
    /// The declaration, as a simulation lists it in [`super::SimulationInfo::params`].
    pub spec: ParamSpec,
    value_type: PhantomData<T>,
}

impl<T> Param<T> {
    const fn new(key: &'static str, label: &'static str, kind: ParamKind, default: Value) -> Self {
        Self { spec: ParamSpec::new(key, label, kind, default), value_type: PhantomData }
    }

    /// The name in scene files and in `--set`.
    pub const fn key(&self) -> &'static str {
        self.spec.key
    }

    /// Sets the sentence that the panel's tooltip and `tandem list` show.
    pub const fn help(mut self, help: &'static str) -> Self {
        self.spec.help = help;
        self
    }

    pub const fn unit(mut self, unit: &'static str) -> Self {
        self.spec.unit = unit;
        self
    }

    /// Gives a range that starts at 0 a logarithmic slider. A wide range above 0 has one anyway.
    pub const fn logarithmic(mut self) -> Self {
        self.spec.is_logarithmic = true;
        self
    }

    /// Any value but `auto` overrides the scene's size.
    pub const fn sets_size(mut self) -> Self {
        self.spec.sets_size = true;
        self
    }

    /// A change reaches the stepper as [`super::Edit::Params`], and the run goes on.
    pub const fn live(mut self) -> Self {
        self.spec.applies = Applies::Live;
        self
    }

    /// A change starts the run over, on the same set-up.
    pub const fn restarts(mut self) -> Self {
        self.spec.applies = Applies::Reset;
        self
    }

    /// The panel shows the parameter under "More parameters".
    pub const fn folded(self) -> Self {
        self.placed(Place::Folded)
    }

    pub const fn placed(mut self, place: Place) -> Self {
        self.spec.place = place;
        self
    }
}

impl<T: Float> Param<T> {
    /// A real number from `min` to `max`.
    pub const fn real(key: &'static str, label: &'static str, [min, default, max]: [f64; 3]) -> Self {
        Self::new(key, label, ParamKind::Real { min, max }, Value::Real(default))
    }
}

impl<T: Float> Param<Option<T>> {
    /// A real number from `min` to `max`, or `auto`, which is the default and reads as `None`.
    pub const fn real_or_auto(key: &'static str, label: &'static str, [min, max]: [f64; 2]) -> Self {
        Self::new(key, label, ParamKind::RealOrAuto { min, max }, Value::Auto)
    }
}

impl Param<usize> {
    /// A whole number from `min` to `max`.
    pub const fn count(key: &'static str, label: &'static str, [min, default, max]: [u64; 3]) -> Self {
        Self::new(key, label, ParamKind::Count { min, max }, Value::Count(default))
    }

    /// Makes `count` the default, for a simulation that shares the declaration with another.
    pub const fn default_count(mut self, count: u64) -> Self {
        self.spec.default = Value::Count(count);
        self
    }
}

impl Param<Option<usize>> {
    /// A whole number that overrides the scene's size, or `auto`, which is the default and reads as `None`.
    pub const fn count_or_auto(key: &'static str, label: &'static str, [min, max]: [u64; 2]) -> Self {
        Self::new(key, label, ParamKind::CountOrAuto { min, max }, Value::Auto).sets_size()
    }

    /// An element's number, or `auto`, which is the default and reads as `None`.
    pub const fn element(key: &'static str, label: &'static str) -> Self {
        Self::new(key, label, ParamKind::Element, Value::Auto)
    }
}

impl Param<Vec<usize>> {
    /// A list of elements' numbers, which is empty by default.
    pub const fn elements(key: &'static str, label: &'static str) -> Self {
        Self::new(key, label, ParamKind::Elements, Value::Text(NO_ELEMENTS))
    }
}

impl Param<Option<&'static str>> {
    /// What the input calls something, such as an element or a sheet, or `auto`, which is the default and reads as `None`.
    pub const fn name(key: &'static str, label: &'static str) -> Self {
        Self::new(key, label, ParamKind::Name, Value::Auto)
    }

    /// The column of a table that has a `role`. The window has a dialog for columns, so the panel hides them.
    pub const fn column(role: Role) -> Self {
        Self::new(role.key, role.name, ParamKind::Column, Value::Auto).placed(Place::Hidden)
    }
}

impl Param<bool> {
    pub const fn switch(key: &'static str, label: &'static str, default: bool) -> Self {
        Self::new(key, label, ParamKind::Switch, Value::Switch(default))
    }
}

impl<T: Choice> Param<T> {
    /// One of an enum's variants. The first is the default.
    pub const fn choice(key: &'static str, label: &'static str) -> Self {
        Self::new(key, label, ParamKind::Choice(T::NAMES), Value::Choice(T::NAMES[0]))
    }

    /// Makes the variant of this index the default: `.default_index(Unit::Metre as usize)`.
    pub const fn default_index(mut self, index: usize) -> Self {
        self.spec.default = Value::Choice(T::NAMES[index]);
        self
    }
}

impl<T: Choice> Param<ChoiceOrFile<T>> {
    /// One of an enum's variants, or the path of a file. The first variant is the default.
    pub const fn choice_or_file(key: &'static str, label: &'static str) -> Self {
        Self::new(key, label, ParamKind::ChoiceOrFile(T::NAMES), Value::Choice(T::NAMES[0]))
    }
}

/// A Rust type that a parameter's value can be read as.
pub trait ParamType: Sized {
    /// `None` if `value` is of another kind.
    fn from_value(value: Value) -> Option<Self>;
}

/// The types of a real parameter: `f32` and `f64`.
pub trait Float: ParamType {}

impl Float for f32 {}
impl Float for f64 {}

impl ParamType for f64 {
    fn from_value(value: Value) -> Option<Self> {
        if let Value::Real(real) = value { Some(real) } else { None }
    }
}

impl ParamType for f32 {
    fn from_value(value: Value) -> Option<Self> {
        f64::from_value(value).map(|real| real as f32)
    }
}

impl ParamType for usize {
    fn from_value(value: Value) -> Option<Self> {
        if let Value::Count(count) = value { count.try_into().ok() } else { None }
    }
}

impl ParamType for Vec<usize> {
    fn from_value(value: Value) -> Option<Self> {
        <&str>::from_value(value)?
            .split(',')
            .filter(|word| *word != NO_ELEMENTS)
            .map(|word| word.parse().ok())
            .collect()
    }
}

impl ParamType for bool {
    fn from_value(value: Value) -> Option<Self> {
        if let Value::Switch(is_on) = value { Some(is_on) } else { None }
    }
}

impl ParamType for &'static str {
    fn from_value(value: Value) -> Option<Self> {
        if let Value::Text(text) = value { Some(text) } else { None }
    }
}

impl<T: ParamType> ParamType for Option<T> {
    fn from_value(value: Value) -> Option<Self> {
        if value == Value::Auto { Some(None) } else { T::from_value(value).map(Some) }
    }
}

/// An enum whose variants users choose by name. Declare one with [`choice!`].
pub trait Choice: Copy + 'static {
    const VARIANTS: &'static [Self];
    /// The word for each of [`Self::VARIANTS`] in scene files and in `--set`.
    const NAMES: &'static [&'static str];
}

impl<T: Choice> ParamType for T {
    fn from_value(value: Value) -> Option<Self> {
        let index = T::NAMES.iter().position(|name| value == Value::Choice(name))?;
        Some(T::VARIANTS[index])
    }
}

/// The value of a parameter that takes a word or a file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ChoiceOrFile<T> {
    Choice(T),
    /// An absolute path.
    File(&'static Path),
}

impl<T: Choice> ParamType for ChoiceOrFile<T> {
    fn from_value(value: Value) -> Option<Self> {
        match value {
            Value::File(path) => Some(Self::File(Path::new(path))),
            word => T::from_value(word).map(Self::Choice),
        }
    }
}

/// Declares an enum that implements [`Choice`], and that is displayed and deserialised as the variant's word.
///
/// ```text
/// choice! {
///     pub enum Walls { Slip = "slip", NoSlip = "no-slip" }
/// }
/// ```
macro_rules! choice {
    ($(#[$doc:meta])* $visibility:vis enum $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal),+ $(,)? }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        $(#[$doc])*
        $visibility enum $name {
            $($(#[$variant_doc])* $variant),+
        }

        impl $crate::model::Choice for $name {
            const VARIANTS: &'static [Self] = &[$(Self::$variant),+];
            const NAMES: &'static [&'static str] = &[$($word),+];
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                use $crate::model::Choice;
                let word = String::deserialize(deserializer)?;
                let index = Self::NAMES.iter().position(|name| *name == word);
                index.map(|index| Self::VARIANTS[index]).ok_or_else(|| serde::de::Error::unknown_variant(&word, Self::NAMES))
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.pad(<Self as $crate::model::Choice>::NAMES[*self as usize])
            }
        }
    };
}
pub(crate) use choice;

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::params::Params;

    choice! {
        enum Walls { Slip = "slip", NoSlip = "no-slip" }
    }

    const DEPTH: Param<f32> = Param::real("depth", "Depth", [0.0, 0.5, 1.0]);
    const STEP: Param<Option<f64>> = Param::real_or_auto("step", "Step", [0.0, 1.0]);
    const WALLS: Param<Walls> = Param::choice("walls", "Walls").default_index(Walls::NoSlip as usize);
    const FLOOR: Param<ChoiceOrFile<Walls>> = Param::choice_or_file("floor", "Floor");

    #[test]
    fn a_handle_reads_its_default_and_then_what_was_set_as_its_own_type() {
        let mut params = Params::defaults(&[DEPTH.spec, STEP.spec, WALLS.spec, FLOOR.spec]);
        assert_eq!(params.get(DEPTH), 0.5);
        assert_eq!(params.get(STEP), None);
        assert_eq!(params.get(WALLS), Walls::NoSlip);
        assert_eq!(params.get(FLOOR), ChoiceOrFile::Choice(Walls::Slip));

        for (key, text) in [("depth", "0.25"), ("step", "1e-3"), ("walls", "Slip"), ("floor", "sand.csv")] {
            params.set(key, text).unwrap();
        }
        assert_eq!(params.get(DEPTH), 0.25);
        assert_eq!(params.get(STEP), Some(0.001));
        assert_eq!(params.get(WALLS).to_string(), "slip");
        assert!(matches!(params.get(FLOOR), ChoiceOrFile::File(path) if path.ends_with("sand.csv")));
    }
}
