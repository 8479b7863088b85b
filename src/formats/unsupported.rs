//! Kinds of file that Tandem does not read, told by their first bytes so that the error can say what to do.

use anyhow::{Result, bail};

/// How each kind begins, and what the error says after the file's name.
const SIGNATURES: [(&[u8], &str); 8] = [
    (b"version https://git-lfs", "is a Git LFS pointer, not the file itself; fetch it with `git lfs pull`"),
    (b"Kaydara", "looks like FBX; export it as OBJ or PLY"),
    (b"LASF", "looks like LAS; export it as PLY or XYZ"),
    (b"newmtl", "is a material library; open the .obj file beside it"),
    (b"PK\x03\x04", "is a ZIP archive or a spreadsheet; unpack it, or save it as CSV"),
    (b"\x1f\x8b", "is compressed with gzip; unpack it first"),
    (b"<!", "looks like HTML; if it was downloaded, fetch the raw file"),
    (b"<?xml", "looks like XML; export it as OBJ or PLY"),
];

/// Refuses the file `name` if its `bytes` begin as an unsupported kind does.
pub fn refuse_unsupported(bytes: &[u8], name: &str) -> Result<()> {
    match SIGNATURES.iter().find(|(signature, _)| bytes.trim_ascii_start().starts_with(signature)) {
        Some((_, advice)) => bail!("{name} {advice}"),
        None => Ok(()),
    }
}
