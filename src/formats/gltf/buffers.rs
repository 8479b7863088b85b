//! The binary data of a glTF file, and the arrays of numbers that its accessors describe.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::Engine;
use gltf::json::accessor::ComponentType;
use gltf::json::buffer::View;
use gltf::json::validation::Checked;
use gltf::json::{Accessor, Index, Root};

use super::item;
use crate::formats::limits::MAX_FILE_BYTES;
use crate::formats::text;
use crate::formats::textures::find_beside;

pub(super) struct Buffers<'a> {
    root: &'a Root,
    /// A GLB's own buffer.
    binary: Option<&'a [u8]>,
    folder: &'a Path,
    /// Each buffer's bytes, or why there are none, once they have been asked for.
    loaded: Vec<OnceCell<Result<Cow<'a, [u8]>, String>>>,
}

impl<'a> Buffers<'a> {
    pub fn new(root: &'a Root, binary: Option<&'a [u8]>, folder: &'a Path) -> Self {
        Self { root, binary, folder, loaded: root.buffers.iter().map(|_| OnceCell::new()).collect() }
    }

    /// The bytes that `uri` holds, or those of the file that it names. Nothing is ever fetched from a network.
    pub fn read_uri(&self, uri: &str) -> Result<Vec<u8>> {
        if let Some((_, encoded)) = uri.strip_prefix("data:").and_then(|data| data.split_once("base64,")) {
            return base64::engine::general_purpose::STANDARD.decode(encoded).context("its embedded data is damaged");
        }
        let name = percent_encoding::percent_decode_str(uri).decode_utf8_lossy();
        text::read_bytes(&find_beside(&name, self.folder), MAX_FILE_BYTES)
    }

    pub fn view(&self, index: Index<View>) -> Result<&[u8]> {
        let view = item(&self.root.buffer_views, index, "buffer view")?;
        let buffer = item(&self.root.buffers, view.buffer, "buffer")?;
        let load = || match &buffer.uri {
            Some(uri) => self.read_uri(uri).map(Cow::Owned).map_err(|error| format!("{error:#}")),
            None => self.binary.map(Cow::Borrowed).ok_or_else(|| "it has no binary data".to_owned()),
        };
        let bytes =
            self.loaded[view.buffer.value()].get_or_init(load).as_ref().map_err(|problem| anyhow!("{problem}"))?;

        let start = view.byte_offset.unwrap_or_default().0 as usize;
        let viewed = bytes.get(start..).and_then(|rest| rest.get(..view.byte_length.0 as usize));
        viewed
            .with_context(|| format!("buffer view {index} reaches beyond its buffer; the file may have been cut short"))
    }

    /// The first `N` numbers of each element of an accessor.
    pub fn read<const N: usize>(&self, index: Index<Accessor>) -> Result<Vec<[f64; N]>> {
        let accessor = item(&self.root.accessors, index, "accessor")?;
        let (Checked::Valid(component), Checked::Valid(shape)) = (accessor.component_type, accessor.type_) else {
            bail!("accessor {index} has a type that glTF does not define");
        };
        ensure!(shape.multiplicity() >= N, "accessor {index} has fewer than {N} numbers in an element");
        let view = accessor.buffer_view.filter(|_| accessor.sparse.is_none());
        let view =
            view.with_context(|| format!("accessor {index} is sparse or has no data; export the file without that"))?;

        let size = component.0.size();
        let bytes = self.view(view)?.get(accessor.byte_offset.unwrap_or_default().0 as usize..).unwrap_or_default();
        let stride = self.root.buffer_views[view.value()]
            .byte_stride
            .map_or(0, |stride| stride.0)
            .max(size * shape.multiplicity());
        let elements = bytes.chunks(stride).take(accessor.count.0 as usize).filter(|element| element.len() >= N * size);
        let number = |bytes: &[u8]| decode(bytes, component.0, accessor.normalized);
        let values: Vec<[f64; N]> =
            elements.map(|element| std::array::from_fn(|place| number(&element[place * size..][..size]))).collect();
        ensure!(values.len() as u64 == accessor.count.0, "accessor {index} reaches beyond its buffer view");
        Ok(values)
    }
}

/// The number in `bytes`. A whole number that `is_normalised` stands for its fraction of the largest of its type.
fn decode(bytes: &[u8], component: ComponentType, is_normalised: bool) -> f64 {
    use bytemuck::pod_read_unaligned as read;

    let (value, max): (f64, f64) = match component {
        ComponentType::I8 => (read::<i8>(bytes).into(), i8::MAX.into()),
        ComponentType::U8 => (read::<u8>(bytes).into(), u8::MAX.into()),
        ComponentType::I16 => (read::<i16>(bytes).into(), i16::MAX.into()),
        ComponentType::U16 => (read::<u16>(bytes).into(), u16::MAX.into()),
        ComponentType::U32 => (read::<u32>(bytes).into(), u32::MAX.into()),
        ComponentType::F32 => return read::<f32>(bytes).into(),
    };
    if is_normalised { (value / max).max(-1.0) } else { value }
}
