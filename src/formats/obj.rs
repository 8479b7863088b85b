//! Wavefront OBJ.
//!
//! The geometry is parsed here, one statement at a time, so that errors name their line, vertices keep the file's
//! numbers and groups do not cut the surface. tobj reads the material libraries.

mod library;
mod materials;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::io::Write;
use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use glam::{DVec3, Vec2};

use self::materials::Materials;
use super::colours::VertexColours;
use super::limits::MAX_CORNERS;
use super::tokens::{self, quoted, without_comment};
use crate::geometry::{Mesh, Polygons, Progress};

const FACE_KEYWORDS: [&str; 3] = ["f", "F", "fo"];
/// Statements of the format that say nothing about polygons.
const IGNORED_KEYWORDS: &str = "vt vn vp vc g o s mg usemtl mtllib usemap maplib l p deg bmat step curv curv2 parm \
    trim hole scrv sp end con bevel c_interp d_interp lod shadow_obj trace_obj ctech stech cstype surf";

/// Parses the `text` of the file at `path`, beside which its materials lie. A file with no faces gives a point cloud.
pub(super) fn parse(text: &str, path: &Path, progress: Progress) -> Result<Polygons> {
    let name = path.display().to_string();
    let mut parser = Parser::default();
    let mut materials = Materials::default();
    for_each_statement(text, progress, |statement, line, line_number| {
        materials.note_line(line, parser.polygons.corners.len());
        parser
            .read_statement(statement, line_number)
            .map_err(|problem| anyhow!("{name}, line {line_number}: {problem}"))
    })?;

    let mut polygons = parser.finish(&name)?;
    materials.apply(&mut polygons, path, || texture_coordinates(text, progress))?;
    Ok(polygons)
}

/// Gives `read` each statement without its comment and with its lines joined, then its first line as it
/// stands, and then that line's number.
fn for_each_statement<'a>(
    text: &'a str,
    progress: Progress<'a>,
    mut read: impl FnMut(&str, &'a str, usize) -> Result<()>,
) -> Result<()> {
    let mut lines = tokens::numbered_lines(text, progress);
    while let Some((line_number, line)) = lines.next().transpose()? {
        let mut statement = Cow::Borrowed(without_comment(line));
        // A name may end in a backslash too, so only geometry is continued.
        while statement.ends_with('\\') && statement.starts_with(['v', 'V', 'f', 'F', 'l', 'p']) {
            let continuation = lines.next().transpose()?.map_or("", |(_, line)| without_comment(line));
            let joined = statement.to_mut();
            joined.pop();
            joined.extend([" ", continuation]);
        }
        read(&statement, line, line_number)?;
    }
    Ok(())
}

/// The words of a face's statement, one for each corner.
fn corner_words(fields: &str) -> impl Iterator<Item = &str> {
    fields.split(|character: char| character.is_whitespace() || character == ',').filter(|word| !word.is_empty())
}

/// The texture coordinates of each corner of each face. Any that is missing or broken is (0, 0).
fn texture_coordinates(text: &str, progress: Progress) -> Result<Vec<Vec2>> {
    let mut listed = Vec::new();
    let mut indices = Vec::new();
    for_each_statement(text, progress, |statement, _, _| {
        let (keyword, rest) = statement.split_once(char::is_whitespace).unwrap_or((statement, ""));
        if keyword.eq_ignore_ascii_case("vt") {
            let number = |word: &str| {
                word.trim_matches(',').replace(',', ".").parse().ok().filter(|value: &f32| value.is_finite())
            };
            let mut numbers = rest.split_whitespace().map(|word| number(word).unwrap_or(0.0));
            listed.push(Vec2::new(numbers.next().unwrap_or(0.0), numbers.next().unwrap_or(0.0)));
        } else if FACE_KEYWORDS.contains(&keyword) {
            for word in corner_words(rest) {
                let written: i64 = word.split('/').nth(1).and_then(|digits| digits.parse().ok()).unwrap_or(0);
                indices.push(if written < 0 { listed.len() as i64 + written } else { written - 1 });
            }
        }
        Ok(())
    })?;
    let listed_at = |index: i64| listed.get(usize::try_from(index).ok()?).copied();
    Ok(indices.into_iter().map(|index| listed_at(index).unwrap_or_default()).collect())
}

/// A face's use of a vertex that is defined further down the file, if at all.
struct ForwardReference {
    line_number: usize,
    /// Counted from 1, as in the file.
    index: u64,
}

/// The polygons that have been read so far, and what was noticed on the way.
#[derive(Default)]
struct Parser {
    polygons: Polygons,
    colours: VertexColours,
    /// In rising order of index. One that reaches no further than an earlier one is left out.
    forward_references: Vec<ForwardReference>,
    has_lines: bool,
    has_free_form: bool,
    first_comma_line: Option<usize>,
    unknown_lines: usize,
    /// The line number and the quoted keyword of the first statement that is not OBJ.
    first_unknown: Option<(usize, String)>,
}

impl Parser {
    fn read_statement(&mut self, statement: &str, line_number: usize) -> Result<()> {
        let (keyword, rest) = statement.split_once(char::is_whitespace).unwrap_or((statement, ""));
        match keyword {
            "" => {}
            "v" | "V" => self.read_vertex(rest, line_number)?,
            _ if FACE_KEYWORDS.contains(&keyword) => self.read_face(rest, line_number)?,
            // These two are so common that they skip the search below.
            "vt" | "vn" => {}
            "l" => self.has_lines = true,
            "surf" | "cstype" => self.has_free_form = true,
            _ if IGNORED_KEYWORDS.split(' ').any(|known| known.eq_ignore_ascii_case(keyword)) => {}
            _ => {
                self.unknown_lines += 1;
                self.first_unknown.get_or_insert_with(|| (line_number, quoted(keyword)));
            }
        }
        Ok(())
    }

    /// One number after x, y and z is a weight, which only free-form surfaces use. Three or more are a colour.
    fn read_vertex(&mut self, fields: &str, line_number: usize) -> Result<()> {
        let has_commas = fields.contains(',');
        if has_commas {
            self.first_comma_line.get_or_insert(line_number);
        }
        // With no point in sight and blanks between the numbers, a comma inside one is a decimal comma.
        let decimal_commas = has_commas && !fields.contains('.') && fields.trim().contains(char::is_whitespace);
        let separates = |character: char| character.is_whitespace() || character == ',' && !decimal_commas;
        let mut words = fields.split(separates).map(|word| word.trim_matches(',')).filter(|word| !word.is_empty());

        let position = tokens::parse_point(&mut words)?;
        let mut extras = words.map_while(tokens::parse_number);
        if let (Some(red), Some(green), Some(blue)) = (extras.next(), extras.next(), extras.next()) {
            self.colours.set(self.polygons.positions.len(), [red, green, blue]);
        }
        self.polygons.positions.push(position);
        Ok(())
    }

    fn read_face(&mut self, fields: &str, line_number: usize) -> Result<()> {
        let mut corners = 0;
        for word in corner_words(fields) {
            self.read_corner(word, line_number)?;
            corners += 1;
        }
        ensure!(corners >= 3, "a face with fewer than 3 vertices; the file may have been cut short");
        ensure!(corners <= MAX_CORNERS, "a face has {corners} corners, more than the limit of {MAX_CORNERS}");
        self.polygons.arities.push(corners as u32);
        Ok(())
    }

    /// Reads `position/texture/normal`, of which only the first matters. A negative index counts back from the end.
    fn read_corner(&mut self, word: &str, line_number: usize) -> Result<()> {
        let vertices = self.polygons.positions.len();
        let digits = &word[..word.bytes().position(|byte| byte == b'/').unwrap_or(word.len())];
        let written: i64 =
            digits.parse().map_err(|_| anyhow!("the face corner {} is not a vertex number", quoted(word)))?;
        ensure!(written != 0, "a face uses index 0, but OBJ counts vertices from 1");
        let index = if written < 0 { vertices as i64 + 1 + written } else { written };
        ensure!(index > 0, "a face uses index {written}, but only {vertices} vertices come before it");

        let index = index as u64;
        let max_forward_index = self.forward_references.last().map_or(0, |reference| reference.index);
        if index > max_forward_index.max(vertices as u64) {
            self.forward_references.push(ForwardReference { line_number, index });
        }
        // An index that does not fit is a forward reference, which `finish` refuses.
        self.polygons.corners.push((index - 1) as u32);
        Ok(())
    }

    /// Checks what only the whole file can show, and gives the polygons with their warnings.
    fn finish(self, name: &str) -> Result<Polygons> {
        let vertices = self.polygons.positions.len();
        ensure!(vertices > 0, "{name} has no vertices: no line starts with `v`, so it is not an OBJ mesh");
        let dangling = self.forward_references.iter().find(|reference| reference.index > vertices as u64);
        if let Some(ForwardReference { line_number, index }) = dangling {
            bail!("{name}, line {line_number}: a face uses index {index}, but the file has {vertices} vertices");
        }
        ensure!(
            !(self.polygons.arities.is_empty() && self.has_free_form),
            "{name} holds a free-form (NURBS) surface and no polygons; export it as a mesh"
        );

        let warnings = self.warnings();
        Ok(Polygons { colours: self.colours.finish(vertices), warnings, ..self.polygons })
    }

    fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if let Some(line) = self.first_comma_line {
            warnings.push(format!("commas in coordinates read as decimal commas or separators, from line {line}"));
        }
        if let Some((line, keyword)) = &self.first_unknown {
            let count = self.unknown_lines;
            warnings.push(format!("lines skipped that are not OBJ: {count}, the first being {keyword} on line {line}"));
        }
        if self.has_free_form {
            warnings.push("free-form (NURBS) surfaces skipped".to_owned());
        }
        if self.has_lines && self.polygons.arities.is_empty() {
            warnings.push("the file has only lines and no faces, so its vertices are read as points".to_owned());
        }
        warnings
    }
}

/// Writes `mesh` as OBJ under a one-line comment.
pub fn write(out: &mut impl Write, mesh: &Mesh, comment: &str) -> std::io::Result<()> {
    writeln!(out, "# {comment}")?;
    for DVec3 { x, y, z } in &mesh.positions {
        writeln!(out, "v {x:.6} {y:.6} {z:.6}")?;
    }
    for [a, b, c] in &mesh.triangles {
        writeln!(out, "f {} {} {}", a + 1, b + 1, c + 1)?;
    }
    Ok(())
}
