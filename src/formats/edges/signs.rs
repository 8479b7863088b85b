//! Whether a synapse excites or inhibits, from a sign, a transmitter or a receptor.

use anyhow::{Result, bail};

use crate::formats::table::{Mapper, plain_name, words_of};
use crate::formats::text::{number, quoted};

/// Plain names of a column of signs, in order of preference.
pub const NAMES: &[&str] =
    &["sign", "nttype", "nt", "topnt", "neurotransmitter", "transmitter", "polarity", "excitatory"];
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

/// Words, or with a `*` their beginnings. Some show which animal a table is of.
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
/// All that inhibited in scenes of format 1.
const INHIBITING_AS_STORED: [&str; 10] =
    ["gaba", "glut", "glutamate", "glu", "gabaergic", "glutamatergic", "inhibitory", "inh", "inhib", "i"];

fn meaning(word: &str) -> Option<(Effect, Option<Animal>)> {
    let is_it = |known: &&str| known.strip_suffix('*').map_or(*known == word, |start| word.starts_with(start));
    WORDS.iter().find(|(words, ..)| words.iter().any(is_it)).map(|(_, effect, animal)| (*effect, *animal))
}

/// What a cell means by the whole of it, or else by those of its words that are known, as in `GABA_A`.
fn meanings(cell: &str) -> Vec<(Effect, Option<Animal>)> {
    let by_word = || words_of(cell).iter().filter(|word| word.len() > 2).filter_map(|word| meaning(word)).collect();
    let is_one_word = words_of(cell).len() == 1 || cell.len() <= "5-HT".len();
    meaning(&plain_name(cell)).filter(|_| is_one_word).map_or_else(by_word, |whole| vec![whole])
}

/// The effect of the transmitter that a column is named after, as in a table of probabilities.
pub fn named_effect(name: &str) -> Option<Effect> {
    let words = words_of(name);
    let is_share = words.len() == 1 || words.iter().any(|word| ["avg", "prob", "score"].contains(&word.as_str()));
    words.iter().filter(|word| word.len() > 1 && is_share).find_map(|word| meaning(word)).map(|(effect, _)| effect)
}

/// Offers `role` a column that is named as signs are, or else one that holds transmitters.
pub fn offer(mapper: &mut Mapper, role: crate::columns::Role) -> Result<()> {
    mapper.offer_named(role, NAMES)?;
    if mapper.is_as_stored() {
        return Ok(());
    }
    mapper.offer_named(role, MORE_NAMES)?;
    mapper.offer(role, |mapper, column| {
        let cells = mapper.table.sampled(column).filter(|cell| !UNKNOWN.contains(&plain_name(cell).as_str()));
        let known = cells.clone().filter(|cell| cell.len() > 1 && !meanings(cell).is_empty()).count();
        2 * known > cells.count() && !mapper.has_word(column, &["post", "postsynaptic", "target", "to", "dst"])
    })
}

/// Reads a column of signs, and gathers what tells the fly from mammals.
#[derive(Default)]
pub struct Signs {
    /// What `true` and 1 mean, in a column that is named for one effect.
    flagged: Option<Effect>,
    is_as_stored: bool,
    known: rustc_hash::FxHashMap<String, Option<Effect>>,
    pub animals: Vec<Animal>,
}

impl Signs {
    pub fn new(mapper: &Mapper, column: Option<usize>) -> Self {
        let flagged = match column.map(|column| plain_name(mapper.name(column))).as_deref() {
            Some("excitatory" | "isexcitatory") => Some(Effect::Excites),
            Some("inhibitory" | "isinhibitory") => Some(Effect::Inhibits),
            _ => None,
        };
        let is_the_flys = |name: &str| FLY_NAMES.iter().any(|known| plain_name(name).contains(known));
        let animals = Vec::from_iter(mapper.table.header.iter().any(|name| is_the_flys(name)).then_some(Animal::Fly));
        Self { flagged, is_as_stored: mapper.is_as_stored(), animals, ..Self::default() }
    }

    /// `None` where a cell does not tell. Where the column `is_strict`, a word that is not known is an error.
    pub fn read(&mut self, cell: &str, is_strict: bool) -> Result<Option<Effect>> {
        if let Some(known) = self.known.get(cell).filter(|known| known.is_some() || !is_strict) {
            return Ok(*known);
        }
        let effect = self.interpret(cell, is_strict)?;
        self.known.insert(cell.to_owned(), effect);
        Ok(effect)
    }

    fn interpret(&mut self, cell: &str, is_strict: bool) -> Result<Option<Effect>> {
        let lower = cell.to_lowercase();
        let signed = match lower.as_str() {
            "+" => Some(1.0),
            "-" | "\u{2212}" => Some(-1.0),
            text => number(text),
        };
        let opposite = |effect| if effect == Effect::Excites { Effect::Inhibits } else { Effect::Excites };
        if let Some(flagged) = self.flagged.filter(|_| !self.is_as_stored) {
            if signed == Some(1.0) || ["true", "yes", "t"].contains(&lower.as_str()) {
                return Ok(Some(flagged));
            }
            if signed.is_some_and(|value| value == 0.0 || value == -1.0)
                || ["false", "no", "f"].contains(&lower.as_str())
            {
                return Ok(Some(opposite(flagged)));
            }
        }
        if let Some(sign) = signed.filter(|sign| sign.abs() == 1.0) {
            return Ok(Some(if sign < 0.0 { Effect::Inhibits } else { Effect::Excites }));
        }
        let found = meanings(cell);
        if self.is_as_stored {
            let excites = matches!(found[..], [(Effect::Excites, _)]).then_some(Effect::Excites);
            return Ok(INHIBITING_AS_STORED.contains(&lower.as_str()).then_some(Effect::Inhibits).or(excites));
        }
        self.animals.extend(found.iter().filter_map(|(_, animal)| *animal));
        match found.first() {
            Some((first, _)) if found.iter().all(|(effect, _)| effect == first) => Ok(Some(*first)),
            _ if !is_strict || signed == Some(0.0) || UNKNOWN.contains(&plain_name(cell).as_str()) => Ok(None),
            _ => bail!(
                "the sign {} does not tell whether it excites or inhibits; write 1 or -1 there, or leave it empty",
                quoted(cell)
            ),
        }
    }
}

impl Effect {
    /// `None` where that depends on an animal which is not known.
    pub fn inhibits(self, animal: Option<Animal>) -> Option<bool> {
        match self {
            Self::InhibitsInTheFly => animal.map(|animal| animal == Animal::Fly),
            _ => Some(self == Self::Inhibits),
        }
    }
}
