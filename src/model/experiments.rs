//! The role of a set-up whose elements can be searched, stimulated, silenced and recorded: a network's neurons.

use super::layout::LayoutTable;
use super::params::Params;
use super::state::State;

/// What a search finds, and what an experiment can be done to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    /// A population, or all elements that share a name.
    Group { name: String, size: usize },
    /// The element that has this index.
    Element(usize),
}

/// What an experiment does to an element, at any time.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Role {
    pub is_stimulated: bool,
    pub is_silenced: bool,
    pub is_recorded: bool,
}

/// What the user's tables call an element.
pub struct Identity {
    pub id: String,
    /// Empty if it has none.
    pub name: String,
    pub population: String,
    pub role: Role,
}

/// An element that another is joined to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Partner {
    pub element: usize,
    /// The sum over their synapses, in the model's unit. A negative weight inhibits.
    pub weight: f64,
}

/// An element's partners, with the strongest first.
#[derive(Default)]
pub struct Partners {
    pub inputs: Vec<Partner>,
    pub outputs: Vec<Partner>,
}

/// An entry of the layout that is part of the experiment.
pub struct ExperimentEntry {
    /// The key of its list.
    pub list: &'static str,
    /// The entry's place in `list`, from 0.
    pub index: usize,
    /// What it does, in words.
    pub text: String,
}

/// What the window can add to an experiment.
#[derive(Clone, Copy)]
pub enum Addition {
    /// Spikes at random, at a rate in Hz.
    Stimulus {
        rate: f64,
    },
    Silencing,
    Recording,
}

/// An element's rate over the whole run, in Hz: the mean and the standard deviation across the trials.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rate {
    pub mean: f64,
    pub deviation: f64,
}

/// How far an element's rate lies above its rate in the control, in Hz.
#[derive(Clone, Copy)]
pub struct RateChange {
    pub mean: f64,
    /// The standard error of `mean`. A trial is paired with its control, which has the same seed. NaN for one trial.
    pub standard_error: f64,
}

/// An element that has fired, in the experiment or in its control.
#[derive(Clone, Copy)]
pub struct Response {
    pub element: usize,
    pub rate: Rate,
    /// The rate in the control and the change from it, if the experiment has a control.
    pub control: Option<(Rate, RateChange)>,
}

pub trait Experiments: Sync {
    /// The groups and the elements whose name or id contains `text` in any case, with the best matches first.
    fn search(&self, text: &str) -> Vec<Subject>;

    fn identity(&self, element: usize) -> Identity;

    fn partners(&self, element: usize, state: &State, params: &Params) -> Partners;

    /// What the experiment does now.
    fn entries(&self) -> &[ExperimentEntry];

    /// What to add to the layout, for the experiment to do this to `subject` too.
    fn addition(&self, subject: &Subject, addition: Addition) -> LayoutTable;

    /// The elements that have fired up to `state`, but for those that are stimulated. The largest changes from the
    /// control come first, and then the highest rates.
    fn responses(&self, state: &State) -> Vec<Response>;
}
