//! The node table that may go with an edge list.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use glam::DVec3;
use rustc_hash::FxHashSet;

use super::edge_columns::SIGNS;
use super::records::{self, Numbers, Sample, cell};
use super::text::quoted;
use crate::geometry::Progress;

/// Plain names, in order of preference.
const IDS: &[&str] = &["id", "rootid", "ptrootid", "bodyid", "name", "neuron", "node"];
const POPULATIONS: &[&str] = &["population", "superclass", "class", "group", "celltype", "type"];
const AXES: [&[&str]; 3] = [&["x", "posx", "somax"], &["y", "posy", "somay"], &["z", "posz", "somaz"]];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    pub id: String,
    /// Empty for none.
    pub population: String,
    /// Overrides the sign of its edges.
    pub inhibits: Option<bool>,
    pub position: Option<DVec3>,
}

/// No two have the same id.
pub fn read(path: &Path, progress: Progress) -> Result<Vec<Node>> {
    parse(&records::read_text(path)?, &path.display().to_string(), progress)
}

pub(super) fn parse(text: &str, name: &str, progress: Progress) -> Result<Vec<Node>> {
    let samples = Sample::all(text);
    let known = |sample: &&Sample| {
        [POPULATIONS, SIGNS, AXES[0], AXES[1], AXES[2]].iter().filter(|names| sample.find(names).is_some()).count()
    };
    let header = samples.iter().rev().filter(|sample| sample.find(IDS).is_some()).max_by_key(known);
    let header = header.with_context(|| format!("{name} has no column named id, so it is not a node table"))?;
    let ([id, population, sign], axes) =
        ([IDS, POPULATIONS, SIGNS].map(|names| header.find(names)), AXES.map(|names| header.find(names)));
    let is_strict = sign == header.find(&["sign"]);
    let (mut nodes, mut seen, mut numbers) = (Vec::new(), FxHashSet::default(), Numbers::default());
    header.each_row(true, text, name, progress, |row| {
        let (id, sign) = (records::id(cell(row, id), "id")?.into_owned(), cell(row, sign));
        ensure!(seen.insert(id.clone()), "the id {} is listed twice", quoted(&id));
        let inhibits = records::inhibits(sign);
        ensure!(
            inhibits.is_some() || !is_strict || ["", "0"].contains(&sign),
            "the sign {} is none of 1, -1, excitatory and inhibitory",
            quoted(sign)
        );
        let mut position = axes.iter().any(|axis| !cell(row, *axis).is_empty()).then_some(DVec3::ZERO);
        if let Some(position) = &mut position {
            for (axis, column) in axes.into_iter().enumerate().filter(|(_, column)| !cell(row, *column).is_empty()) {
                position[axis] = numbers.read(cell(row, column), "coordinate")?;
            }
        }
        let population = cell(row, population).to_owned();
        let inhibits = inhibits.or(population.eq_ignore_ascii_case("inhibitory").then_some(true));
        nodes.push(Node { id, population, inhibits, position });
        Ok(())
    })?;
    numbers.check_marks(name, header.separator)?;
    ensure!(!nodes.is_empty(), "{name} has a header, but no nodes");
    Ok(nodes)
}
