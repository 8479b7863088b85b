//! The header of a PLY file, which says what its body holds.

use anyhow::{Context, Result, anyhow, bail};

use crate::formats::tokens::quoted;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Encoding {
    Text,
    LittleEndian,
    BigEndian,
}

/// A type of number, with its size in bytes.
#[derive(Clone, Copy)]
pub(super) enum Scalar {
    Signed(usize),
    Unsigned(usize),
    Float(usize),
}

impl Scalar {
    fn from_name(name: &str) -> Result<Self> {
        Ok(match name {
            "char" | "int8" => Self::Signed(1),
            "short" | "int16" => Self::Signed(2),
            "int" | "int32" => Self::Signed(4),
            "int64" => Self::Signed(8),
            "uchar" | "uint8" => Self::Unsigned(1),
            "ushort" | "uint16" => Self::Unsigned(2),
            "uint" | "uint32" => Self::Unsigned(4),
            "uint64" => Self::Unsigned(8),
            "float" | "float32" => Self::Float(4),
            "double" | "float64" => Self::Float(8),
            _ => bail!("{} is not a type of PLY", quoted(name)),
        })
    }
}

pub(super) struct Property {
    /// The property's name in lower case.
    pub name: String,
    pub scalar: Scalar,
    /// For a list, the type of the length that precedes its entries.
    pub list_length: Option<Scalar>,
}

/// A kind of record, such as `vertex` or `face`, of which the body has `count` in a row.
pub(super) struct Element {
    pub name: String,
    pub count: u64,
    pub properties: Vec<Property>,
}

#[derive(Default)]
pub(super) struct Header {
    pub encoding: Option<Encoding>,
    pub elements: Vec<Element>,
    pub line_count: usize,
}

/// Whether the first word is `ply`.
pub fn is_ply(bytes: &[u8]) -> bool {
    bytes.trim_ascii_start().split(u8::is_ascii_whitespace).next().is_some_and(|word| word.eq_ignore_ascii_case(b"ply"))
}

impl Header {
    /// Gives the header, and the bytes after it.
    pub fn parse<'a>(mut bytes: &'a [u8], name: &str) -> Result<(Self, &'a [u8])> {
        // A binary body may start with a line feed, so only the kind of line end that the file starts with counts.
        let first_end = bytes.iter().position(|byte| b"\r\n".contains(byte)).unwrap_or(0);
        let line_end = if bytes[first_end..].iter().take(3).any(|byte| *byte == b'\n') { b'\n' } else { b'\r' };

        let mut header = Self::default();
        while !bytes.is_empty() {
            let length = bytes.iter().position(|byte| *byte == line_end).map_or(bytes.len(), |end| end + 1);
            let statement = String::from_utf8_lossy(&bytes[..length]).to_lowercase();
            bytes = &bytes[length..];
            header.line_count += 1;

            let words: Vec<_> = statement.split_whitespace().collect();
            if words == ["end_header"] {
                return Ok((header, bytes));
            }
            header
                .read_statement(&words)
                .map_err(|problem| anyhow!("{name}, line {}: {problem}", header.line_count))?;
        }
        bail!("{name} has no `end_header`; it has been cut short")
    }

    fn read_statement(&mut self, words: &[&str]) -> Result<()> {
        match *words {
            ["property", "list", length, scalar, name, ..] => {
                let scalar = Scalar::from_name(scalar)?;
                let list_length = Some(Scalar::from_name(length)?);
                self.add_property(Property { name: name.to_owned(), scalar, list_length })?;
            }
            ["property", scalar, name, ..] => {
                let scalar = Scalar::from_name(scalar)?;
                self.add_property(Property { name: name.to_owned(), scalar, list_length: None })?;
            }
            ["element", name, count, ..] => {
                let count = count.parse().map_err(|_| anyhow!("the count {} is not a whole number", quoted(count)))?;
                self.elements.push(Element { name: name.to_owned(), count, properties: Vec::new() });
            }
            ["format", format, ..] => {
                self.encoding = Some(match format {
                    "ascii" => Encoding::Text,
                    "binary_little_endian" => Encoding::LittleEndian,
                    "binary_big_endian" => Encoding::BigEndian,
                    _ => bail!("{} is not a format of PLY", quoted(format)),
                });
            }
            [keyword @ ("property" | "element" | "format"), ..] => bail!("this `{keyword}` is incomplete"),
            _ => {}
        }
        Ok(())
    }

    fn add_property(&mut self, property: Property) -> Result<()> {
        self.elements.last_mut().context("a property comes before any element")?.properties.push(property);
        Ok(())
    }
}
