//! Point lists: XYZ, PTS, CSV and the like, with or without a header.

use anyhow::{Context, Result, ensure};
use glam::DVec3;

use super::colours::VertexColours;
use super::table::{Cells, Mapper, NumericTable, Sample, cell, normalised_name, split_words};
use super::tokens::parse_number;
use crate::columns::{Mapping, Role};
use crate::geometry::{Polygons, Progress};

pub const AXES: [Role; 3] =
    [Role { key: "x_column", name: "x" }, Role { key: "y_column", name: "y" }, Role { key: "z_column", name: "z" }];
pub const CHANNELS: [Role; 3] = [
    Role { key: "red_column", name: "red" },
    Role { key: "green_column", name: "green" },
    Role { key: "blue_column", name: "blue" },
];

/// The normalised names of a coordinate, with `_` for its letter.
const AXIS_PATTERNS: [&str; 11] =
    ["_", "pos_", "_coordinate", "_coord", "_location", "_position", "_pos", "position_", "p_", "_m", "_mm"];
const OTHER_AXIS_NAMES: [&[&str]; 3] =
    [&["points0", "easting"], &["points1", "northing"], &["points2", "elevation", "height", "depth", "altitude"]];
/// A name with one of these words is a direction or an error, and not a position.
const NOT_POSITIONS: [&str; 9] = ["n", "normal", "normals", "v", "vel", "velocity", "std", "error", "sigma"];
const CHANNEL_NAMES: [&[&str]; 3] = [&["r", "red", "rf"], &["g", "green", "gf"], &["b", "blue", "bf"]];
const NUMBERING_NAMES: [&str; 6] = ["id", "index", "node", "nodenumber", "point", "number"];

/// Gives three `roles` the columns that are named as x, y and z.
pub(super) fn assign_axes(mapper: &mut Mapper, roles: [Role; 3]) -> Result<()> {
    for ((role, letter), other_names) in roles.into_iter().zip(["x", "y", "z"]).zip(OTHER_AXIS_NAMES) {
        for pattern in AXIS_PATTERNS {
            mapper.assign_by_name(role, &[&pattern.replace('_', letter)])?;
        }
        mapper.assign_by_name(role, other_names)?;
        mapper.assign_matching(role, |mapper, column| {
            let has_letter = split_words(mapper.name(column)).iter().any(|word| word == letter);
            has_letter && !mapper.has_word(column, &NOT_POSITIONS) && !mapper.is_as_stored()
        })?;
    }
    Ok(())
}

/// Parses a table with a point in each row. With only x and y, z is 0.
pub(super) fn parse(text: &str, name: &str, mapping: &Mapping, progress: Progress) -> Result<Polygons> {
    let sample = Sample::new(text, name);
    // An error here counts as a yes, so that it is met again below and reported.
    let names_a_plane = |flat: &NumericTable| {
        let Ok(mut mapper) = Mapper::new(&flat.table, &AXES, mapping) else { return true };
        assign_axes(&mut mapper, AXES).is_err() || AXES[..2].iter().all(|axis| mapper.column(*axis).is_some())
    };
    let numeric = NumericTable::find(&sample, 3).or_else(|| NumericTable::find(&sample, 2).filter(names_a_plane));
    let mut numeric = numeric.with_context(|| {
        format!(
            "{name} is neither points nor edges: it has no row with three numbers \
             (thousands separators hide them), and no columns source and target. \
             A table of initial values goes with its mesh, as --set initial=FILE"
        )
    })?;
    if !mapping.is_as_stored {
        numeric.skip_short_numbering();
    }

    let mut mapper = Mapper::new(&numeric.table, &[AXES, CHANNELS].concat(), mapping)?;
    map_columns(&numeric, &mut mapper)?;
    let axes: Vec<usize> = AXES.into_iter().map_while(|axis| mapper.column(axis)).collect();
    let channels: Option<Vec<usize>> = CHANNELS.into_iter().map(|channel| mapper.column(channel)).collect();

    let mut positions = Vec::new();
    let mut colours = VertexColours::default();
    numeric.for_each_row(&[axes.clone(), channels.unwrap_or_default()].concat(), progress, |values| {
        let (coordinates, colour) = values.split_at(axes.len());
        let point = DVec3::from_array(std::array::from_fn(|axis| coordinates.get(axis).copied().unwrap_or(0.0)));
        // A scanner writes NaN for all three where it saw nothing.
        ensure!(
            point.is_finite() || coordinates.iter().all(|value| value.is_nan()),
            "a point needs 3 finite coordinates"
        );
        if let &[red, green, blue] = colour {
            colours.set(positions.len(), [red, green, blue]);
        }
        positions.push(point);
        Ok(())
    })?;
    Ok(Polygons {
        colours: colours.finish(positions.len()),
        positions,
        table: Some(mapper.report),
        ..Polygons::default()
    })
}

fn map_columns(numeric: &NumericTable, mapper: &mut Mapper) -> Result<()> {
    assign_axes(mapper, AXES)?;
    assign_named_channels(mapper)?;
    assign_remaining_by_order(numeric, mapper)
}

/// Assigns red, green and blue only if all three are there.
/// Alone, `b` may be the second of a, b and c, or `r` a radius.
fn assign_named_channels(mapper: &mut Mapper) -> Result<()> {
    let is_named =
        |names: &[&str]| mapper.unused_columns().any(|column| names.contains(&&*normalised_name(mapper.name(column))));
    let is_chosen = |channel: Role| mapper.column(channel).is_some();
    if CHANNELS.into_iter().zip(CHANNEL_NAMES).all(|(channel, names)| is_chosen(channel) || is_named(names)) {
        for (channel, names) in CHANNELS.into_iter().zip(CHANNEL_NAMES) {
            mapper.assign_by_name(channel, names)?;
        }
    }
    Ok(())
}

/// Gives the axes that no name has settled the columns of numbers that are left, and finds a colour after them.
fn assign_remaining_by_order(numeric: &NumericTable, mapper: &mut Mapper) -> Result<()> {
    let is_numbering = |column: usize| NUMBERING_NAMES.contains(&normalised_name(mapper.name(column)).as_str());
    let mut unused: Vec<usize> =
        mapper.unused_columns().filter(|&column| numeric.has_numbers(column) && !is_numbering(column)).collect();
    let unassigned_axes = AXES.into_iter().filter(|axis| mapper.is_unassigned(*axis)).count();
    let has_no_axis = unassigned_axes == AXES.len();
    if unused.len() > unassigned_axes && starts_with_index(numeric, &unused, mapper) {
        unused.remove(0);
    }

    let has_names = unused.iter().any(|&column| !mapper.name(column).is_empty());
    // A third column beside x and y could be a height, or anything else.
    let is_ambiguous = if has_no_axis { unused.len() > AXES.len() } else { unassigned_axes > 0 && !unused.is_empty() };
    if is_ambiguous && has_names && !mapper.is_as_stored() {
        let candidates = mapper.quoted_names(unused.into_iter());
        return Err(mapper.choice_error(&format!(
            "does not name x, y and z, which could be among {candidates}; set x_column, y_column and z_column \
             (none for a flat list), or for synapses use the connectome scene"
        )));
    }
    mapper.assign_in_order(&AXES, &unused);
    mapper.require(AXES[0])?;
    mapper.require(AXES[1])?;

    if has_no_axis {
        let after_position = unused.get(AXES.len()..).unwrap_or_default();
        // Colours and normals come in threes at the end. An intensity may stand before them.
        let mut triples = after_position[after_position.len() % 3..].chunks_exact(3);
        let colour = triples.find(|triple| is_colour(numeric, triple));
        mapper.assign_in_order(&CHANNELS, colour.unwrap_or_default());
    }
    Ok(())
}

/// Whether the first of `columns` numbers the rows: it counts up, or it has ids where the next three have fractions.
fn starts_with_index(numeric: &NumericTable, columns: &[usize], mapper: &Mapper) -> bool {
    let has_coordinates =
        columns.get(1..=3).is_some_and(|next| next.iter().all(|&column| numeric.has_fractions(column)));
    let has_ids = has_coordinates && numeric.has_distinct_whole_numbers(columns[0]) && !mapper.is_as_stored();
    has_ids || numeric.is_row_index(columns[0])
}

/// Whether three `columns` hold whole numbers from 0 to 255, and are not normals along the axes.
fn is_colour(numeric: &NumericTable, columns: &[usize]) -> bool {
    let values = columns.iter().flat_map(|&column| numeric.table.sampled_cells(column)).filter_map(parse_number);
    let is_unit_vector = |row: &Cells| {
        let components = columns.iter().filter_map(|&column| parse_number(cell(row, Some(column))));
        components.map(|value| value * value).sum::<f64>() == 1.0
    };
    values.clone().all(|value| (0.0..=255.0).contains(&value) && value.fract() == 0.0)
        && !numeric.table.first_rows.iter().all(is_unit_vector)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_index_is_no_coordinate_however_pandas_saved_it() {
        let points = [DVec3::new(0.5, 1.5, 2.5), DVec3::new(3.5, 4.5, 5.5), DVec3::new(0.25, 7.0, 8.0)];
        for (header, ids) in
            [("", [2126, 192, 45]), ("", [2, 7, 30]), ("0 1 2\n", [0, 1, 2]), ("  0  1  2\n", [9, 4, 6])]
        {
            let rows = ids.iter().zip(points).map(|(id, point)| format!("{id} {} {} {}\n", point.x, point.y, point.z));
            let text = header.to_owned() + &rows.collect::<String>();
            assert_eq!(parse(&text, "x.txt", &Mapping::default(), &|_| true).unwrap().positions, points, "{text}");
        }
    }

    #[test]
    fn a_lone_letter_of_a_colour_is_no_colour() {
        for header in ["a,b,c", "p,q,r", "g,h,i"] {
            let read = parse(&format!("{header}\n1,2,3\n7,5,6\n"), "x.csv", &Mapping::default(), &|_| true).unwrap();
            assert_eq!(read.positions, [DVec3::new(1.0, 2.0, 3.0), DVec3::new(7.0, 5.0, 6.0)], "{header}");
        }
    }
}
