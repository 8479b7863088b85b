//! Recognising the columns of an edge's two ends by their names. Each pair here has the source first, then the target.

use crate::columns::Mapping;
use crate::formats::table::{Line, normalised_name, split_words};

/// Normalised names of a source and of a target, in order of preference.
const END_NAMES: [[&str; 2]; 16] = [
    ["prerootid", "postrootid"],
    ["preptrootid", "postptrootid"],
    ["presynapticid", "postsynapticid"],
    ["bodyidpre", "bodyidpost"],
    ["source", "target"],
    ["sourceid", "targetid"],
    ["pre", "post"],
    ["preid", "postid"],
    ["presynaptic", "postsynaptic"],
    ["from", "to"],
    ["fromnodeid", "tonodeid"],
    ["src", "dst"],
    ["origin", "destination"],
    ["neuron1", "neuron2"],
    ["sender", "receiver"],
    ["i", "j"],
];
/// Words that make a name a source's, and those that make it a target's.
const END_WORDS: [&[&str]; 2] = [
    &["pre", "presyn", "presynaptic", "source", "src", "from", "upstream", "sending", "sender", "origin", "start", "1"],
    &[
        "post",
        "postsyn",
        "postsynaptic",
        "target",
        "tgt",
        "dst",
        "dest",
        "to",
        "downstream",
        "receiving",
        "receiver",
        "end",
        "2",
    ],
];
/// What is left of an end's name without its word from [`END_WORDS`], in order of preference.
const END_KINDS: [&str; 24] = [
    "rootid",
    "ptrootid",
    "bodyid",
    "body",
    "skeletonid",
    "skeleton",
    "skid",
    "segmentid",
    "segid",
    "neuronid",
    "cellid",
    "gid",
    "id",
    "",
    "neuron",
    "cell",
    "idx",
    "index",
    "nodeid",
    "node",
    "name",
    "neuronname",
    "celltype",
    "type",
];
/// Words of [`END_WORDS`] that name an end only together with another, as in `cell 1`.
const WEAK_END_WORDS: [&str; 4] = ["1", "2", "start", "end"];
/// How the normalised name of each end may begin.
const END_PREFIXES: [[&str; 2]; 2] = [["presyn", "source"], ["postsyn", "target"]];

/// The columns of the source and the target, as far as a header names them.
pub fn named_ends(header: &Line, mapping: &Mapping) -> [Option<usize>; 2] {
    let pair = paired_ends(header);
    [0, 1].map(|end| {
        let has_prefix = |cell: &str| END_PREFIXES[end].iter().any(|prefix| normalised_name(cell).starts_with(prefix));
        let named = header.find(&END_NAMES.map(|names| names[end]));
        let paired = pair.map(|columns| columns[end]);
        let prefixed = header.cells.iter().position(|cell| has_prefix(cell));
        if mapping.is_as_stored { named.or(prefixed).or(paired) } else { named.or(paired).or(prefixed) }
    })
}

/// Two columns that are named alike but for a word for each end, such as `body_pre` and `body_post`.
fn paired_ends(header: &Line) -> Option<[usize; 2]> {
    let names: Vec<Vec<String>> =
        header.cells.iter().map(|name| split_words(name.split('(').next().unwrap_or_default())).collect();
    let find = |end_words: &[&str], kind: &str| names.iter().position(|words| is_end_of_kind(words, end_words, kind));
    let [source_words, target_words] = END_WORDS;
    END_KINDS.into_iter().find_map(|kind| Some([find(source_words, kind)?, find(target_words, kind)?]))
}

/// Whether one of a name's `words` is among the `end_words`, and the others together spell `kind`.
fn is_end_of_kind(words: &[String], end_words: &[&str], kind: &str) -> bool {
    // A whole line of another format can be one name, and joining its words for each of them would take minutes.
    if words.len() > kind.len() + 1 {
        return false;
    }
    words.iter().enumerate().any(|(index, word)| {
        let is_too_weak = kind.is_empty() && WEAK_END_WORDS.contains(&word.as_str());
        end_words.contains(&word.as_str())
            && !is_too_weak
            && words[..index].concat() + &words[index + 1..].concat() == kind
    })
}
