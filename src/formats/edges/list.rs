//! The rows of an edge list.

use anyhow::{Result, ensure};
use rustc_hash::{FxHashMap, FxHashSet};

use super::columns::{self, Columns};
use super::signs::{Effect, Signs};
use super::{Builder, Edge, Options, ids};
use crate::formats::table::{Cells, Mapper, Numbers, Sample, cell, may_have_thousands, plain_name};
use crate::formats::text::quoted;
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
    /// It conducts both ways, but some tables list it once and some twice.
    GapJunction,
    /// WormAtlas lists a synapse as its source sends it, and again as its target receives it.
    Received,
    /// WormAtlas's junction with a muscle, which is no neuron.
    ToMuscle,
}

impl Direction {
    fn of(cell: &str, is_a_flag: bool) -> Self {
        match plain_name(cell).as_str() {
            "false" | "no" | "0" if is_a_flag => Self::Both,
            "undirected" | "mutual" | "bidirectional" | "both" => Self::Both,
            "electrical" | "electric" | "gapjunction" | "gapjunctions" | "gap" | "gj" | "ej" => Self::GapJunction,
            "r" | "rp" | "receive" | "receivepoly" => Self::Received,
            "nmj" => Self::ToMuscle,
            _ => Self::Forward,
        }
    }
}

struct Reader<'a> {
    columns: Columns,
    builder: &'a mut Builder,
    numbers: Numbers,
    signs: Signs,
    ms_per_unit: f64,
    is_as_stored: bool,
    /// Whether the column of types says only whether an edge is directed.
    has_direction_flags: bool,
    directions: FxHashMap<String, Direction>,
    /// The rows of each direction but forward.
    counts: FxHashMap<Direction, usize>,
    /// The edges that came from gap junctions, by their index.
    gap_junctions: Vec<usize>,
    /// Edges that count unless another row lists them, with whether each is a gap junction.
    implied: Vec<(Edge, Option<Effect>, bool)>,
    unsigned_rows: usize,
    /// Rows with a negative weight and a sign that excites.
    contrary_rows: usize,
    longest_delay_ms: f64,
}

impl Reader<'_> {
    fn direction(&mut self, kind: &str) -> Direction {
        if kind.is_empty() || self.is_as_stored {
            return Direction::Forward;
        }
        let direction = match self.directions.get(kind) {
            Some(known) => *known,
            None => *self.directions.entry(kind.to_owned()).or_insert(Direction::of(kind, self.has_direction_flags)),
        };
        *self.counts.entry(direction).or_default() += 1;
        direction
    }

    fn effect(&mut self, row: &Cells) -> Result<Option<Effect>> {
        if self.columns.sign.is_some() {
            let effect = self.signs.read(cell(row, self.columns.sign), true)?;
            self.unsigned_rows += usize::from(effect.is_none());
            return Ok(effect);
        }
        let kind = self.columns.kind.filter(|_| !self.has_direction_flags);
        let mut likeliest = (0.0, if kind.is_some() { self.signs.read(cell(row, kind), false)? } else { None });
        for &(column, effect) in
            self.columns.probabilities.iter().filter(|(column, _)| !cell(row, Some(*column)).is_empty())
        {
            let probability = self.numbers.read_finite(cell(row, Some(column)), "probability")?;
            if probability > likeliest.0 {
                likeliest = (probability, Some(effect));
            }
        }
        Ok(likeliest.1)
    }

    fn add(&mut self, row: &Cells) -> Result<()> {
        let Columns { ends, weight, are_counts, delay, kind, .. } = self.columns;
        self.builder.list.rows += 1;
        let direction = self.direction(cell(row, kind));
        if direction == Direction::ToMuscle && cell(row, Some(ends[1])).eq_ignore_ascii_case("nmj") {
            return Ok(());
        }
        let source = self.builder.index(&ids::id(cell(row, Some(ends[0])), "source")?);
        let target = self.builder.index(&ids::id(cell(row, Some(ends[1])), "target")?);
        let size = if weight.is_some() { self.numbers.read_finite(cell(row, weight), "weight")? } else { 1.0 };
        ensure!(
            !are_counts || size.fract() == 0.0 && !may_have_thousands(cell(row, weight)),
            "the count {} is not whole; save it without thousands separators",
            quoted(cell(row, weight))
        );
        let delay_ms = match cell(row, delay) {
            "" => f64::NAN,
            text => self.numbers.read_finite(text, "delay")? * self.ms_per_unit,
        };
        ensure!(
            delay_ms.is_nan() || (0.0..=MAX_DELAY_MS).contains(&delay_ms),
            "the delay is {delay_ms} ms, but must be from 0 to {MAX_DELAY_MS}"
        );
        self.longest_delay_ms = self.longest_delay_ms.max(delay_ms);
        let effect = self.effect(row)?;
        self.contrary_rows += usize::from(size < 0.0 && effect == Some(Effect::Excites));

        let edge = Edge { source, target, weight: size as f32, delay_ms: delay_ms as f32 };
        let reversed = Edge { source: target, target: source, ..edge };
        match direction {
            Direction::Received => {
                self.implied.push((reversed, effect, false));
                return Ok(());
            }
            Direction::GapJunction => {
                self.implied.push((reversed, effect, true));
                self.gap_junctions.push(self.builder.list.edges.len());
            }
            Direction::Both if source != target => self.push(reversed, effect)?,
            _ => {}
        }
        self.push(edge, effect)
    }

    fn push(&mut self, edge: Edge, effect: Option<Effect>) -> Result<()> {
        if effect == Some(Effect::InhibitsInTheFly) {
            self.builder.list.glutamate_edges.push(self.builder.list.edges.len() as u32);
        }
        self.builder.push(if effect == Some(Effect::Inhibits) {
            Edge { weight: -edge.weight.abs(), ..edge }
        } else {
            edge
        })
    }

    fn add_implied(&mut self) -> Result<()> {
        if self.implied.is_empty() {
            return Ok(());
        }
        let edges = self.builder.list.edges.iter().enumerate();
        let listed: FxHashSet<(u32, u32, bool)> = edges
            .map(|(index, edge)| (edge.source, edge.target, self.gap_junctions.binary_search(&index).is_ok()))
            .collect();
        for (edge, effect, is_gap_junction) in std::mem::take(&mut self.implied) {
            if !listed.contains(&(edge.source, edge.target, is_gap_junction)) {
                self.push(edge, effect)?;
            }
        }
        Ok(())
    }

    fn warnings(&self) -> Vec<String> {
        let count = |direction| self.counts.get(&direction).copied().unwrap_or(0);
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

pub(super) fn read(
    sample: &Sample,
    name: &str,
    options: &Options,
    builder: &mut Builder,
    progress: Progress,
) -> Result<()> {
    let mapping = &options.mapping;
    let (table, is_in_order) = columns::locate(sample, name, mapping)?;
    let mut mapper = Mapper::new(&table, &columns::ROLES, mapping)?;
    let columns = Columns::map(&mut mapper, mapping, is_in_order)?;
    let delay_name = columns.delay.map_or("", |column| mapper.name(column));
    let ms_per_unit = match (options.ms_per_delay_unit, columns::ms_per_unit(delay_name)) {
        (Some(chosen), _) => Some(chosen),
        (None, Ok(named)) => named,
        (None, Err(())) => {
            return Err(mapper
                .refuse(&format!("has delays in {}, whose unit is not known; set delay_unit", quoted(delay_name))));
        }
    };

    let mut reader = Reader {
        builder,
        numbers: Numbers::default(),
        signs: Signs::new(&mapper, columns.sign),
        ms_per_unit: ms_per_unit.unwrap_or(1.0),
        is_as_stored: mapping.is_as_stored,
        has_direction_flags: columns.kind.is_some_and(|column| plain_name(mapper.name(column)) == "directed"),
        directions: FxHashMap::default(),
        counts: FxHashMap::default(),
        gap_junctions: Vec::new(),
        implied: Vec::new(),
        unsigned_rows: 0,
        contrary_rows: 0,
        longest_delay_ms: 0.0,
        columns,
    };
    table.each_row(progress, |row| reader.add(row))?;
    reader.numbers.check_marks(&table)?;
    reader.add_implied()?;
    let may_be_seconds = reader.longest_delay_ms > 0.0 && reader.longest_delay_ms < MIN_LIKELY_DELAY_MS;
    if ms_per_unit.is_none() && may_be_seconds && !mapping.is_as_stored {
        return Err(mapper.refuse(&format!(
            "has no delay over {}, so they may be in seconds; set delay_unit to s or ms",
            reader.longest_delay_ms
        )));
    }

    let mut warnings = reader.warnings();
    if is_in_order && mapping.choice(columns::SOURCE).is_none() {
        warnings.push(format!(
            "no header names the columns as Tandem does, so they were read in order; {}",
            mapper.report.sentence()
        ));
    }
    if mapper.is_open(columns::WEIGHT) {
        warnings.push("no column is named weight or syn_count, so every weight is 1".to_owned());
    }
    if !reader.columns.probabilities.is_empty() {
        let used = mapper.listed(reader.columns.probabilities.iter().map(|(column, _)| *column));
        warnings.push(format!("each row has the sign of the likeliest transmitter among {used}"));
    }
    builder.list.animals = reader.signs.animals;
    builder.list.warnings = warnings;
    builder.list.report = Some(mapper.report);
    Ok(())
}
