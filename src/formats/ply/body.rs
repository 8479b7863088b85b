//! The body of a PLY file. Arrays grow as values arrive, so a false count allocates nothing.

use anyhow::{Context, Result, bail, ensure};
use glam::DVec3;

use super::header::{Element, Encoding, Header, Scalar};
use crate::formats::colours::VertexColours;
use crate::formats::limits::MAX_CORNERS;
use crate::formats::tokens::{self, quoted};
use crate::geometry::{Cancelled, Polygons, Progress};

const RECORDS_BETWEEN_REPORTS: u64 = 1 << 14;
/// The spherical harmonic of degree 0. A Gaussian splat's colour is a half plus this times `f_dc` (Kerbl et al. 2023).
const SPLAT_HARMONIC: f64 = 0.282_094_791_773_878_14;
const CUT_SHORT: &str = "the file ends here; it has been cut short, or its header is wrong";

/// The values that are still to be read.
struct Values<'a> {
    bytes: &'a [u8],
    encoding: Encoding,
    /// In a text file, the number of the line that the last value was on.
    line_number: usize,
}

impl Values<'_> {
    fn next(&mut self, scalar: Scalar) -> Result<f64> {
        if self.encoding == Encoding::Text {
            return self.next_word();
        }
        let (Scalar::Signed(size) | Scalar::Unsigned(size) | Scalar::Float(size)) = scalar;
        let bytes = self.bytes.split_off(..size).context(CUT_SHORT)?;
        let append = |bits: u64, byte: &u8| bits << 8 | u64::from(*byte);
        let bits = if self.encoding == Encoding::BigEndian {
            bytes.iter().fold(0, append)
        } else {
            bytes.iter().rfold(0, append)
        };

        // Shifting up and down again extends the sign.
        let spare_bits = 64 - 8 * size;
        Ok(match scalar {
            Scalar::Signed(_) => ((bits << spare_bits) as i64 >> spare_bits) as f64,
            Scalar::Unsigned(_) => bits as f64,
            Scalar::Float(4) => f32::from_bits(bits as u32).into(),
            Scalar::Float(_) => f64::from_bits(bits),
        })
    }

    /// Parses the next word of a text file, and counts the line ends before it.
    fn next_word(&mut self) -> Result<f64> {
        let rest = self.bytes.trim_ascii_start();
        ensure!(!rest.is_empty(), CUT_SHORT);
        let gap = &self.bytes[..self.bytes.len() - rest.len()];
        let count = |end: u8| gap.iter().filter(|byte| **byte == end).count();
        self.line_number += count(b'\n').max(count(b'\r'));

        let (word, rest) = rest.split_at(rest.iter().position(u8::is_ascii_whitespace).unwrap_or(rest.len()));
        self.bytes = rest;
        let word = String::from_utf8_lossy(word);
        tokens::parse_number(&word).with_context(|| format!("{} is not a number", quoted(&word)))
    }

    /// Whether the present line of text has no more values. Binary has no lines.
    fn is_at_line_end(&self) -> bool {
        let next = self.bytes.iter().find(|byte| !b" \t".contains(byte));
        self.encoding != Encoding::Text || next.is_none_or(|byte| tokens::is_padding(&[*byte]))
    }

    /// Reads a value for each plain property into `record`, and the list of corners into `corners`.
    fn next_record(&mut self, element: &Element, record: &mut [f64], corners: &mut Vec<f64>) -> Result<()> {
        corners.clear();
        for (index, (property, slot)) in element.properties.iter().zip(record).enumerate() {
            let is_short = index > 0 && self.encoding == Encoding::Text && self.is_at_line_end();
            ensure!(
                !is_short || tokens::is_padding(self.bytes),
                "the line has no value for {}, which the header declares",
                property.name
            );

            let Some(length_type) = property.list_length else {
                *slot = self.next(property.scalar)?;
                continue;
            };
            let length = self.next(length_type)?;
            // Both `vertex_index` and `vertex_indices` are in use.
            let is_corners = property.name.starts_with("vertex_ind");
            ensure!(length >= 0.0 && length.fract() == 0.0, "a list cannot have {length} entries");
            for _ in 0..length as u64 {
                let entry = self.next(property.scalar)?;
                if is_corners {
                    corners.push(entry);
                }
            }
        }
        ensure!(self.is_at_line_end(), "the line has more values than the header declares; add their properties to it");
        Ok(())
    }
}

/// Where a vertex's record has its position and its colour, as indices of properties.
struct VertexLayout {
    position: [usize; 3],
    colour: Option<[usize; 3]>,
    splat_colour: Option<[usize; 3]>,
}

impl VertexLayout {
    /// `None` if x, y or z is missing.
    fn new(vertex: &Element) -> Option<Self> {
        const COLOUR_NAMES: [[&str; 3]; 3] =
            [["red", "green", "blue"], ["diffuse_red", "diffuse_green", "diffuse_blue"], ["r", "g", "b"]];
        let find = |names: [&str; 3]| {
            let [a, b, c] = names.map(|name| vertex.properties.iter().position(|property| property.name == name));
            Some([a?, b?, c?])
        };
        Some(Self {
            position: find(["x", "y", "z"])?,
            colour: COLOUR_NAMES.into_iter().find_map(find),
            splat_colour: find(["f_dc_0", "f_dc_1", "f_dc_2"]),
        })
    }

    fn position(&self, record: &[f64]) -> DVec3 {
        DVec3::from_array(self.position.map(|index| record[index]))
    }

    fn colour(&self, record: &[f64]) -> Option<[f64; 3]> {
        match self.colour {
            Some(channels) => Some(channels.map(|index| record[index])),
            None => Some(self.splat_colour?.map(|index| (0.5 + SPLAT_HARMONIC * record[index]).clamp(0.0, 1.0))),
        }
    }
}

/// Parses a whole file, with its header. Errors call it `name`.
pub fn parse(bytes: &[u8], name: &str, progress: Progress) -> Result<Polygons> {
    let (header, body) = Header::parse(bytes, name)?;
    let encoding = header.encoding.with_context(|| format!("{name} has no `format` in its header"))?;
    let vertex = header
        .elements
        .iter()
        .find(|element| element.name == "vertex")
        .with_context(|| format!("{name} has no vertices"))?;
    let layout = VertexLayout::new(vertex).with_context(|| format!("{name}: its vertices lack x, y or z"))?;

    let mut values = Values { bytes: body, encoding, line_number: header.line_count + 1 };
    let mut polygons = Polygons::default();
    let mut colours = VertexColours::default();
    let mut corners = Vec::new();
    for element in header.elements.iter().filter(|element| !element.properties.is_empty()) {
        let mut record = vec![0.0; element.properties.len()];
        for index in 0..element.count {
            let fraction_done = 1.0 - values.bytes.len() as f32 / bytes.len() as f32;
            ensure!(index % RECORDS_BETWEEN_REPORTS != 0 || progress(fraction_done), Cancelled);

            let outcome = values
                .next_record(element, &mut record, &mut corners)
                .and_then(|()| add_faces(&element.name, &corners, vertex.count, &mut polygons));
            if let Err(problem) = outcome {
                let line =
                    if encoding == Encoding::Text { format!(", line {}", values.line_number) } else { String::new() };
                bail!("{name}{line}, {} {index} of {}: {problem}", element.name, element.count);
            }

            if std::ptr::eq(element, vertex) {
                if let Some(colour) = layout.colour(&record) {
                    colours.set(index as usize, colour);
                }
                polygons.positions.push(layout.position(&record));
            }
        }
    }

    ensure!(
        tokens::is_padding(values.bytes),
        "{name} has {} bytes more than its header accounts for; a count or a property there is wrong",
        values.bytes.len()
    );
    Ok(Polygons { colours: colours.finish(polygons.positions.len()), ..polygons })
}

/// Adds the faces that one record of `element` describes, if any. The file has so many `vertices`.
fn add_faces(element: &str, corners: &[f64], vertices: u64, polygons: &mut Polygons) -> Result<()> {
    const STRIP_END: f64 = -1.0;
    let to_indices = |corners: &[f64]| -> Result<Vec<u32>> {
        match corners.iter().find(|index| !(0.0..vertices as f64).contains(*index) || index.fract() != 0.0) {
            Some(index) => bail!("it uses index {index}, but the file has {vertices} vertices, counted from 0"),
            None => Ok(corners.iter().map(|&index| index as u32).collect()),
        }
    };
    match element {
        "face" => {
            ensure!(corners.len() <= MAX_CORNERS, "it has more corners than the limit of {MAX_CORNERS}");
            polygons.add_face(&to_indices(corners)?);
        }
        "tristrips" => {
            for strip in corners.split(|index| *index == STRIP_END) {
                for triangle in to_indices(strip)?.windows(3) {
                    polygons.add_face(triangle);
                }
            }
        }
        _ => {}
    }
    Ok(())
}
