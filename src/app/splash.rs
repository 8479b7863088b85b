//! The icon on a dark ground, drawn by the CPU until the window has a GPU.

use std::num::NonZeroU32;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use winit::window::Window;

use super::identity::{ICON_SIDE, icon_pixels};

const GROUND: [u8; 3] = [13, 16, 23];

pub struct Splash {
    surface: softbuffer::Surface<Arc<Window>, Arc<Window>>,
    has_been_drawn: bool,
}

impl Splash {
    /// `None` if the desktop cannot show one, which is no reason to stop. macOS needs none, since Metal opens at once.
    pub fn new(window: &Arc<Window>) -> Option<Self> {
        if cfg!(target_os = "macos") {
            return None;
        }
        let context = softbuffer::Context::new(Arc::clone(window)).ok()?;
        let surface = softbuffer::Surface::new(&context, Arc::clone(window)).ok()?;
        Some(Self { surface, has_been_drawn: false })
    }

    pub fn draw(&mut self) {
        match self.try_draw() {
            Ok(()) if !std::mem::replace(&mut self.has_been_drawn, true) => log::info!("the window shows its icon"),
            Ok(()) => {}
            Err(error) => log::debug!("the icon cannot be shown: {error:#}"),
        }
    }

    fn try_draw(&mut self) -> Result<()> {
        let size: [u32; 2] = self.surface.window().inner_size().into();
        let [width, height] = size.map(NonZeroU32::new);
        let (width, height) = width.zip(height).context("the window has no area")?;
        self.surface.resize(width, height).map_err(|error| anyhow!("{error}"))?;
        let mut buffer = self.surface.buffer_mut().map_err(|error| anyhow!("{error}"))?;
        buffer.fill(over_ground([0; 4]));

        let [left, top] = size.map(|side| (side as usize).saturating_sub(ICON_SIDE) / 2);
        let rows = buffer.chunks_mut(width.get() as usize).skip(top);
        for (row, icon_row) in rows.zip(icon_pixels()?.as_chunks::<4>().0.chunks(ICON_SIDE)) {
            for (pixel, &rgba) in row[left..].iter_mut().zip(icon_row) {
                *pixel = over_ground(rgba);
            }
        }
        buffer.present().map_err(|error| anyhow!("{error}"))
    }
}

/// A pixel of the icon laid over the ground, as softbuffer's `0x00RRGGBB`.
fn over_ground(rgba: [u8; 4]) -> u32 {
    let alpha = u32::from(rgba[3]);
    let channel = |index: usize| (u32::from(rgba[index]) * alpha + u32::from(GROUND[index]) * (255 - alpha)) / 255;
    channel(0) << 16 | channel(1) << 8 | channel(2)
}
