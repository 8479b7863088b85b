//! Point lists: XYZ, PTS, CSV and the like, with or without a header.

use anyhow::{Context, Result, ensure};
use glam::DVec3;

use super::colours::Colours;
use super::table::{Column, Table};
use crate::geometry::{Polygons, Progress};

/// The plain names of each coordinate.
const AXES: [&[&str]; 3] = [
    &[
        "x",
        "posx",
        "xcoordinate",
        "xcoord",
        "xlocation",
        "xposition",
        "xpos",
        "positionx",
        "px",
        "xm",
        "xmm",
        "points0",
        "easting",
    ],
    &[
        "y",
        "posy",
        "ycoordinate",
        "ycoord",
        "ylocation",
        "yposition",
        "ypos",
        "positiony",
        "py",
        "ym",
        "ymm",
        "points1",
        "northing",
    ],
    &[
        "z",
        "posz",
        "zcoordinate",
        "zcoord",
        "zlocation",
        "zposition",
        "zpos",
        "positionz",
        "pz",
        "zm",
        "zmm",
        "points2",
        "elevation",
        "height",
        "depth",
        "altitude",
    ],
];
const CHANNELS: [&[&str]; 3] = [&["r", "red", "rf"], &["g", "green", "gf"], &["b", "blue", "bf"]];

pub(super) fn parse(text: &str, name: &str, progress: Progress) -> Result<Polygons> {
    let table = match Table::parse(text, name, 3, progress)? {
        Some(table) => Some(table),
        None => {
            Table::parse(text, name, 2, progress)?.filter(|flat| AXES[..2].iter().all(|axis| flat.find(axis).is_some()))
        }
    };
    let table = table.with_context(|| {
        format!(
            "{name} is neither points nor edges: it has no row with three numbers \
             (thousands separators hide them), and no columns source and target"
        )
    })?;
    let (mut polygons, mut colours) = (Polygons::default(), Colours::default());
    let (axes, unnamed_rest) = coordinates(&table, &mut polygons.warnings);
    let channels: Option<Vec<&Column>> = CHANNELS.iter().map(|names| table.find(names)).collect();
    let channels = channels.or_else(|| colour_columns(unnamed_rest).map(|three| three.iter().collect()));

    for (row, line) in table.lines.iter().enumerate() {
        let point =
            DVec3::from_array(std::array::from_fn(|axis| axes.get(axis).map_or(0.0, |column| column.values[row])));
        // A scanner writes NaN for all three where it saw nothing.
        let is_missed = axes.iter().all(|column| column.values[row].is_nan());
        ensure!(point.is_finite() || is_missed, "{name}, line {line}: a point needs 3 finite coordinates");
        polygons.positions.push(point);
        channels
            .as_ref()
            .inspect(|channels| colours.set(row, std::array::from_fn(|channel| channels[channel].values[row])));
    }
    Ok(Polygons { colours: colours.finish(table.lines.len()), ..polygons })
}

/// The columns of x, y and perhaps z. If they have no known names, also the columns after them.
fn coordinates<'a>(table: &'a Table, warnings: &mut Vec<String>) -> (Vec<&'a Column>, &'a [Column]) {
    let named: Vec<_> = AXES.iter().map_while(|names| table.find(names)).collect();
    let is_number = |column: &Column| {
        ["id", "index", "node", "nodenumber", "point", "number"].contains(&column.plain_name().as_str())
    };
    if named.len() == 3
        || named.len() == table.columns.iter().filter(|column| !is_number(column)).count() && named.len() == 2
    {
        return (named, &[]);
    }
    // Point numbers may have gaps, but most follow each other.
    let counts_up = |values: &[f64]| {
        let rises = values.array_windows().all(|[a, b]| b > a && b.fract() == 0.0);
        values.len() > 2 && rises && 2 * values.array_windows().filter(|[a, b]| b - a == 1.0).count() >= values.len()
    };
    let is_numbered = table.columns.len() > 3 && (counts_up(&table.columns[0].values) || is_number(&table.columns[0]));
    let (axes, rest) = table.columns[usize::from(is_numbered)..].split_at(3);
    if !axes[0].name.is_empty() {
        warnings.push(format!(
            "the columns {}, {} and {} were read as x, y and z",
            axes[0].name, axes[1].name, axes[2].name
        ));
    } else if is_numbered {
        warnings.push("the first column counts up, so it was read as the points' numbers".to_owned());
    }
    (axes.iter().collect(), rest)
}

/// Three columns of whole numbers from 0 to 255, straight after z or after an intensity. Normals never pass 1.
fn colour_columns(rest: &[Column]) -> Option<&[Column]> {
    let is_colour = |three: &&[Column]| {
        let mut values = three.iter().flat_map(|column| &column.values);
        values.clone().all(|value| (0.0..=255.0).contains(value) && value.fract() == 0.0)
            && values.any(|value| *value > 1.0)
    };
    rest.get(rest.len() % 3..).and_then(|rest| rest.chunks_exact(3).find(is_colour))
}
