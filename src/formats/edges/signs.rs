//! Whether a synapse excites or inhibits, from a sign, a transmitter or a receptor.

use anyhow::{Result, bail};
use rustc_hash::FxHashMap;

use crate::columns::Role;
use crate::formats::table::{Mapper, normalised_name, split_words};
use crate::formats::tokens::{parse_number, quoted};

/// Normalised names of a column of signs, in order of preference.
pub const NAMES: &[&str] =
    &["sign", "nttype", "nt", "topnt", "neurotransmitter", "transmitter", "polarity", "excitatory"];
/// Names of a column of signs that scenes of format 1 do not know.
const MORE_NAMES: &[&str] =
    &["isexcitatory", "inhibitory", "isinhibitory", "consensusnt", "predictednt", "knownnt", "ei", "receptor"];
/// Columns and ids that only the fly's tables have.
const FLY_NAMES: [&str; 7] = ["nttype", "topnt", "consensusnt", "predictednt", "knownnt", "bodyid", "neuropil"];
/// What a table says where it does not know.
const UNKNOWN: [&str; 8] = ["", "0", "unknown", "unclear", "uncertain", "none", "unk", "other"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Animal {
    Fly,
    Mammal,
}

/// What a cell says of its synapses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Excites,
    Inhibits,
    /// Glutamate, and histamine too, open chloride channels in the fly.
    InhibitsInTheFly,
}

/// The known words, their effect, and the animal that they show a table to be of. A `*` stands for any ending.
const WORDS: [(&[&str], Effect, Option<Animal>); 8] = [
    (&["excit*", "exc", "e", "ach", "acetylchol*", "cholin*", "nicotin*"], Effect::Excites, None),
    (&["da", "dop", "dopa*", "ser", "seroton*", "ht", "5ht"], Effect::Excites, None),
    (&["oct", "oa", "octopamin*", "tyr", "tyramin*"], Effect::Excites, Some(Animal::Fly)),
    (&["ampa*", "nmda*", "kainate"], Effect::Excites, Some(Animal::Mammal)),
    (&["inhib*", "inh", "i", "gaba*"], Effect::Inhibits, None),
    (&["gly", "glycin*"], Effect::Inhibits, Some(Animal::Mammal)),
    (&["glu", "glut", "glutamat*"], Effect::InhibitsInTheFly, None),
    (&["his", "hist", "ha", "histamin*"], Effect::InhibitsInTheFly, Some(Animal::Fly)),
];
/// The only words that inhibit in scenes of format 1.
const INHIBITING_AS_STORED: [&str; 10] =
    ["gaba", "glut", "glutamate", "glu", "gabaergic", "glutamatergic", "inhibitory", "inh", "inhib", "i"];

/// The effect and the animal that [`WORDS`] gives a word in lower case.
fn meaning(word: &str) -> Option<(Effect, Option<Animal>)> {
    let matches = |known: &&str| known.strip_suffix('*').map_or(*known == word, |start| word.starts_with(start));
    WORDS.iter().find(|(words, ..)| words.iter().any(matches)).map(|(_, effect, animal)| (*effect, *animal))
}

/// What a cell means by the whole of it, or else by those of its words that are known, as in `GABA_A`.
fn meanings(cell: &str) -> Vec<(Effect, Option<Animal>)> {
    let words = split_words(cell);
    let is_one_word = words.len() == 1 || cell.len() <= "5-HT".len();
    if is_one_word && let Some(whole) = meaning(&normalised_name(cell)) {
        return vec![whole];
    }
    // Among other words, an abbreviation such as `e` or `da` could mean anything.
    words.iter().filter(|word| word.len() > 2).filter_map(|word| meaning(word)).collect()
}

/// The effect of the transmitter that a column is named after, as in a table of probabilities.
pub fn named_effect(name: &str) -> Option<Effect> {
    let words = split_words(name);
    let is_probability = words.len() == 1 || words.iter().any(|word| ["avg", "prob", "score"].contains(&word.as_str()));
    if !is_probability {
        return None;
    }
    words.iter().filter(|word| word.len() > 1).find_map(|word| meaning(word)).map(|(effect, _)| effect)
}

/// Gives `role` a column that is named as signs are, or else one that mostly holds presynaptic transmitters.
pub fn assign_column(mapper: &mut Mapper, role: Role) -> Result<()> {
    mapper.assign_by_name(role, NAMES)?;
    if mapper.is_as_stored() {
        return Ok(());
    }
    mapper.assign_by_name(role, MORE_NAMES)?;
    mapper.assign_matching(role, |mapper, column| {
        let cells =
            mapper.table.sampled_cells(column).filter(|cell| !UNKNOWN.contains(&normalised_name(cell).as_str()));
        let known = cells.clone().filter(|cell| cell.len() > 1 && !meanings(cell).is_empty()).count();
        2 * known > cells.count() && !mapper.has_word(column, &["post", "postsynaptic", "target", "to", "dst"])
    })
}

/// Reads a column of signs, and gathers what tells the fly from mammals.
#[derive(Default)]
pub struct SignParser {
    /// What `true` and 1 mean, in a column that is named for one effect.
    flagged_effect: Option<Effect>,
    is_as_stored: bool,
    /// What each cell that has been met means.
    known: FxHashMap<String, Option<Effect>>,
    /// The animals that the table's column names and transmitters have pointed to so far.
    pub animals: Vec<Animal>,
}

impl SignParser {
    /// A parser for the table of `mapper`, whose signs are in `column` if it has one.
    pub fn new(mapper: &Mapper, column: Option<usize>) -> Self {
        let flagged_effect = match column.map(|column| normalised_name(mapper.name(column))).as_deref() {
            Some("excitatory" | "isexcitatory") => Some(Effect::Excites),
            Some("inhibitory" | "isinhibitory") => Some(Effect::Inhibits),
            _ => None,
        };
        let is_fly_name = |name: &str| FLY_NAMES.iter().any(|known| normalised_name(name).contains(known));
        let has_fly_names = mapper.table.header.iter().any(|name| is_fly_name(name));
        let animals = if has_fly_names { vec![Animal::Fly] } else { Vec::new() };
        Self { flagged_effect, is_as_stored: mapper.is_as_stored(), animals, ..Self::default() }
    }

    /// The effect in a cell of signs, or `None` if it says that it is unknown. A word that is not known is an error.
    pub fn read_sign(&mut self, cell: &str) -> Result<Option<Effect>> {
        self.read_cached(cell, true)
    }

    /// The effect in a cell of synapse types, or `None` if it does not tell.
    pub fn read_type(&mut self, cell: &str) -> Result<Option<Effect>> {
        self.read_cached(cell, false)
    }

    /// Interprets each distinct cell only once. If `is_strict`, a word that is not known is an error.
    fn read_cached(&mut self, cell: &str, is_strict: bool) -> Result<Option<Effect>> {
        if let Some(known) = self.known.get(cell).filter(|known| known.is_some() || !is_strict) {
            return Ok(*known);
        }
        let effect = self.interpret(cell, is_strict)?;
        self.known.insert(cell.to_owned(), effect);
        Ok(effect)
    }

    fn interpret(&mut self, cell: &str, is_strict: bool) -> Result<Option<Effect>> {
        let lower = cell.to_lowercase();
        let value = match lower.as_str() {
            "+" => Some(1.0),
            "-" | "\u{2212}" => Some(-1.0),
            text => parse_number(text),
        };
        if !self.is_as_stored
            && let Some(flagged) = self.flagged_effect
        {
            if value == Some(1.0) || ["true", "yes", "t"].contains(&lower.as_str()) {
                return Ok(Some(flagged));
            }
            if value == Some(0.0) || value == Some(-1.0) || ["false", "no", "f"].contains(&lower.as_str()) {
                return Ok(Some(if flagged == Effect::Excites { Effect::Inhibits } else { Effect::Excites }));
            }
        }
        if value == Some(1.0) {
            return Ok(Some(Effect::Excites));
        }
        if value == Some(-1.0) {
            return Ok(Some(Effect::Inhibits));
        }

        let found = meanings(cell);
        if self.is_as_stored {
            if INHIBITING_AS_STORED.contains(&lower.as_str()) {
                return Ok(Some(Effect::Inhibits));
            }
            return Ok(matches!(found[..], [(Effect::Excites, _)]).then_some(Effect::Excites));
        }
        self.animals.extend(found.iter().filter_map(|(_, animal)| *animal));
        match found.first() {
            Some((first, _)) if found.iter().all(|(effect, _)| effect == first) => Ok(Some(*first)),
            _ if !is_strict || value == Some(0.0) || UNKNOWN.contains(&normalised_name(cell).as_str()) => Ok(None),
            _ => bail!(
                "the sign {} does not tell whether it excites or inhibits; write 1 or -1 there, or leave it empty",
                quoted(cell)
            ),
        }
    }
}

impl Effect {
    /// Whether the synapse inhibits, or `None` where that depends on an animal which is not known.
    pub fn inhibits(self, animal: Option<Animal>) -> Option<bool> {
        match self {
            Self::InhibitsInTheFly => animal.map(|animal| animal == Animal::Fly),
            _ => Some(self == Self::Inhibits),
        }
    }
}
