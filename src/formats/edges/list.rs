//! Turning the rows of an edge list into edges.
//!
//! A row's type may make it two edges, or one that counts only if no other row lists it. Edges of that last kind wait
//! until the whole table is read.

use anyhow::{Result, ensure};
use rustc_hash::{FxHashMap, FxHashSet};

use super::columns::{self, Columns};
use super::delay_unit::DelayUnit;
use super::edge_list::{Builder, Edge};
use super::options::Options;
use super::signs::{Effect, SignParser};
use super::{header, ids};
use crate::formats::table::{Cells, Mapper, NumberParser, Sample, cell, may_have_thousands, normalised_name};
use crate::formats::tokens::quoted;
use crate::geometry::Progress;

const MAX_DELAY_MS: f64 = 100.0;
/// Delays that name no unit and all lie below this may well be seconds.
const MIN_LIKELY_DELAY_MS: f64 = 0.05;

/// Which way a row's synapse runs, by its type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Direction {
    Forward,
    /// Gephi's undirected edge.
    Both,
    /// A gap junction conducts both ways, but some tables list it once and some twice.
    GapJunction,
    /// WormAtlas lists a synapse as its source sends it, and again as its target receives it.
    Received,
    /// WormAtlas's junction with a muscle, which is no neuron.
    ToMuscle,
}

impl Direction {
    /// The direction that a cell of the column of types means. In a column that `is_a_flag`, "no" means undirected.
    fn from_cell(cell: &str, is_a_flag: bool) -> Self {
        match normalised_name(cell).as_str() {
            "false" | "no" | "0" if is_a_flag => Self::Both,
            "undirected" | "mutual" | "bidirectional" | "both" => Self::Both,
            "electrical" | "electric" | "gapjunction" | "gapjunctions" | "gap" | "gj" | "ej" => Self::GapJunction,
            "r" | "rp" | "receive" | "receivepoly" => Self::Received,
            "nmj" => Self::ToMuscle,
            _ => Self::Forward,
        }
    }
}

/// An edge that counts unless another row lists it.
struct ImpliedEdge {
    edge: Edge,
    effect: Option<Effect>,
    is_gap_junction: bool,
}

struct Reader<'a> {
    columns: Columns,
    builder: &'a mut Builder,
    numbers: NumberParser,
    signs: SignParser,
    ms_per_delay_unit: f64,
    is_as_stored: bool,
    /// Whether the column of types says only whether an edge is directed.
    has_direction_flags: bool,
    /// What each type that has been met means.
    directions: FxHashMap<String, Direction>,
    /// How many rows have each direction, among those that state a type.
    rows_by_direction: FxHashMap<Direction, usize>,
    /// The indices of the edges that came from gap junctions, in rising order.
    gap_junctions: Vec<usize>,
    implied: Vec<ImpliedEdge>,
    /// How many rows leave their sign empty or unknown.
    unsigned_rows: usize,
    /// How many rows have a negative weight and a sign that excites.
    contrary_rows: usize,
    max_delay_ms: f64,
}

impl<'a> Reader<'a> {
    fn new(mapper: &Mapper, columns: Columns, ms_per_delay_unit: f64, builder: &'a mut Builder) -> Self {
        Self {
            builder,
            numbers: NumberParser::default(),
            signs: SignParser::new(mapper, columns.sign),
            ms_per_delay_unit,
            is_as_stored: mapper.is_as_stored(),
            has_direction_flags: columns
                .synapse_type
                .is_some_and(|column| normalised_name(mapper.name(column)) == "directed"),
            directions: FxHashMap::default(),
            rows_by_direction: FxHashMap::default(),
            gap_junctions: Vec::new(),
            implied: Vec::new(),
            unsigned_rows: 0,
            contrary_rows: 0,
            max_delay_ms: 0.0,
            columns,
        }
    }

    fn read_row(&mut self, row: &Cells) -> Result<()> {
        self.builder.list.rows += 1;
        let direction = self.read_direction(row);
        let target_cell = cell(row, Some(self.columns.target));
        if direction == Direction::ToMuscle && target_cell.eq_ignore_ascii_case("nmj") {
            return Ok(());
        }

        let source = self.builder.neuron_index(&ids::parse_id(cell(row, Some(self.columns.source)), "source")?);
        let target = self.builder.neuron_index(&ids::parse_id(target_cell, "target")?);
        let weight = self.read_weight(row)?;
        let delay_ms = self.read_delay_ms(row)?;
        let effect = self.read_effect(row)?;
        self.contrary_rows += usize::from(weight < 0.0 && effect == Some(Effect::Excites));

        let edge = Edge { source, target, weight: weight as f32, delay_ms: delay_ms as f32 };
        let reversed = Edge { source: target, target: source, ..edge };
        match direction {
            Direction::Received => {
                self.implied.push(ImpliedEdge { edge: reversed, effect, is_gap_junction: false });
                return Ok(());
            }
            Direction::GapJunction => {
                self.implied.push(ImpliedEdge { edge: reversed, effect, is_gap_junction: true });
                self.gap_junctions.push(self.builder.list.edges.len());
            }
            Direction::Both if source != target => self.push(reversed, effect)?,
            _ => {}
        }
        self.push(edge, effect)
    }

    fn read_direction(&mut self, row: &Cells) -> Direction {
        let synapse_type = cell(row, self.columns.synapse_type);
        if synapse_type.is_empty() || self.is_as_stored {
            return Direction::Forward;
        }
        let direction = match self.directions.get(synapse_type) {
            Some(known) => *known,
            None => {
                let direction = Direction::from_cell(synapse_type, self.has_direction_flags);
                self.directions.insert(synapse_type.to_owned(), direction);
                direction
            }
        };
        *self.rows_by_direction.entry(direction).or_default() += 1;
        direction
    }

    /// The row's weight, or 1 if the table has none.
    fn read_weight(&mut self, row: &Cells) -> Result<f64> {
        if self.columns.weight.is_none() {
            return Ok(1.0);
        }
        let text = cell(row, self.columns.weight);
        let weight = self.numbers.read_finite(text, "weight")?;
        ensure!(
            !self.columns.weights_are_counts || weight.fract() == 0.0 && !may_have_thousands(text),
            "the count {} is not whole; save it without thousands separators",
            quoted(text)
        );
        Ok(weight)
    }

    /// The row's delay, or NaN if it has none.
    fn read_delay_ms(&mut self, row: &Cells) -> Result<f64> {
        let text = cell(row, self.columns.delay);
        if text.is_empty() {
            return Ok(f64::NAN);
        }
        let delay_ms = self.numbers.read_finite(text, "delay")? * self.ms_per_delay_unit;
        ensure!(
            (0.0..=MAX_DELAY_MS).contains(&delay_ms),
            "the delay is {delay_ms} ms, but must be from 0 to {MAX_DELAY_MS}"
        );
        self.max_delay_ms = self.max_delay_ms.max(delay_ms);
        Ok(delay_ms)
    }

    /// The row's effect by its sign. With no column of signs, it goes by the likeliest transmitter, or else the type.
    fn read_effect(&mut self, row: &Cells) -> Result<Option<Effect>> {
        if self.columns.sign.is_some() {
            let effect = self.signs.read_sign(cell(row, self.columns.sign))?;
            self.unsigned_rows += usize::from(effect.is_none());
            return Ok(effect);
        }

        let mut effect = None;
        if self.columns.synapse_type.is_some() && !self.has_direction_flags {
            effect = self.signs.read_type(cell(row, self.columns.synapse_type))?;
        }
        let mut max_probability = 0.0;
        for &(column, transmitter_effect) in &self.columns.probabilities {
            let text = cell(row, Some(column));
            if text.is_empty() {
                continue;
            }
            let probability = self.numbers.read_finite(text, "probability")?;
            if probability > max_probability {
                max_probability = probability;
                effect = Some(transmitter_effect);
            }
        }
        Ok(effect)
    }

    /// Adds an edge, whose weight becomes negative if its `effect` is to inhibit.
    fn push(&mut self, mut edge: Edge, effect: Option<Effect>) -> Result<()> {
        match effect {
            Some(Effect::Inhibits) => edge.weight = -edge.weight.abs(),
            Some(Effect::InhibitsInTheFly) => {
                self.builder.list.glutamate_edges.push(self.builder.list.edges.len() as u32)
            }
            Some(Effect::Excites) | None => {}
        }
        self.builder.push(edge)
    }

    /// Adds the implied edges that no row has listed.
    fn add_implied(&mut self) -> Result<()> {
        if self.implied.is_empty() {
            return Ok(());
        }
        let edges = self.builder.list.edges.iter().enumerate();
        let listed: FxHashSet<(u32, u32, bool)> = edges
            .map(|(index, edge)| (edge.source, edge.target, self.gap_junctions.binary_search(&index).is_ok()))
            .collect();
        for ImpliedEdge { edge, effect, is_gap_junction } in std::mem::take(&mut self.implied) {
            if !listed.contains(&(edge.source, edge.target, is_gap_junction)) {
                self.push(edge, effect)?;
            }
        }
        Ok(())
    }

    fn warnings(&self) -> Vec<String> {
        let count = |direction| self.rows_by_direction.get(&direction).copied().unwrap_or(0);
        let warnings = [
            (self.unsigned_rows, "have no known sign or transmitter, so they excite"),
            (self.contrary_rows, "have a negative weight, so they inhibit although their sign or transmitter excites"),
            (count(Direction::Both), "are undirected, so they join both ways"),
            (count(Direction::GapJunction), "are gap junctions, which run as a chemical synapse each way"),
            (
                count(Direction::Received),
                "list a synapse as it is received, and count only where no row lists it as sent",
            ),
            (count(Direction::ToMuscle), "end on a muscle, and are left out unless they name it"),
        ];
        warnings.into_iter().filter(|(rows, _)| *rows > 0).map(|(rows, what)| format!("{rows} rows {what}")).collect()
    }
}

/// Reads the edge list that `sample` is the start of into `builder`. Errors call it `name`.
pub(super) fn read(
    sample: &Sample,
    name: &str,
    options: &Options,
    builder: &mut Builder,
    progress: Progress,
) -> Result<()> {
    let mapping = &options.mapping;
    let (table, has_default_order) = header::find_table(sample, name, mapping)?;
    let mut mapper = Mapper::new(&table, &columns::ROLES, mapping)?;
    let columns = Columns::assign(&mut mapper, mapping, has_default_order)?;
    let ms_per_unit = match options.ms_per_delay_unit {
        Some(chosen) => Some(chosen),
        None => named_ms_per_unit(&mapper, columns.delay)?,
    };

    let mut used = mapper.report.taken();
    used.extend(columns.probabilities.iter().map(|(column, _)| column));
    let mut reader = Reader::new(&mapper, columns, ms_per_unit.unwrap_or(1.0), builder);
    table.for_each_row_of(&used, progress, |row| reader.read_row(row))?;
    reader.numbers.check_thousands_separators(&table)?;
    reader.add_implied()?;
    let may_be_seconds = reader.max_delay_ms > 0.0 && reader.max_delay_ms < MIN_LIKELY_DELAY_MS;
    if ms_per_unit.is_none() && may_be_seconds && !mapping.is_as_stored {
        return Err(mapper.choice_error(&format!(
            "has no delay over {}, so they may be in seconds; set delay_unit to s or ms",
            reader.max_delay_ms
        )));
    }

    let mut warnings = reader.warnings();
    if has_default_order && mapping.choice(columns::SOURCE).is_none() {
        warnings.push(format!(
            "no header names the columns as Tandem does, so they were read in order; {}",
            mapper.report.sentence()
        ));
        if table.first_rows.first().is_some_and(|row| row[..] == ["0", "1", "2"]) {
            warnings.push(
                "the first row, 0, 1, 2, was read as an edge; delete it if pandas wrote it as a header".to_owned(),
            );
        }
    }
    if mapper.is_unassigned(columns::WEIGHT) {
        warnings.push("no column is named weight or syn_count, so every weight is 1".to_owned());
    }
    if !reader.columns.probabilities.is_empty() {
        let used = mapper.quoted_names(reader.columns.probabilities.iter().map(|(column, _)| *column));
        warnings.push(format!("each row has the sign of the likeliest transmitter among {used}"));
    }

    builder.list.animals = reader.signs.animals;
    builder.list.warnings = warnings;
    builder.list.report = Some(mapper.report);
    Ok(())
}

/// The milliseconds in the unit that the column of delays names, if it names one. An unknown unit is an error.
fn named_ms_per_unit(mapper: &Mapper, delay_column: Option<usize>) -> Result<Option<f64>> {
    let name = delay_column.map_or("", |column| mapper.name(column));
    match DelayUnit::from_column_name(name) {
        DelayUnit::Unstated => Ok(None),
        DelayUnit::Milliseconds(ms) => Ok(Some(ms)),
        DelayUnit::Unknown => {
            Err(mapper
                .choice_error(&format!("has delays in {}, whose unit is not known; set delay_unit", quoted(name))))
        }
    }
}
