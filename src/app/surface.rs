//! The window's surface, and the choice of an adapter that can present to it.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use wgpu::{CurrentSurfaceTexture, TextureFormat};
use winit::event_loop::OwnedDisplayHandle;
use winit::window::Window;

use crate::gpu::{Gpu, adapter_title, adapters};

/// Surface formats, best first. egui blends in gamma space, so those that do not encode to sRGB again come first.
const PREFERRED_FORMATS: [TextureFormat; 4] = [
    TextureFormat::Bgra8Unorm,
    TextureFormat::Rgba8Unorm,
    TextureFormat::Bgra8UnormSrgb,
    TextureFormat::Rgba8UnormSrgb,
];

/// The adapters that a window might draw with, best first. Any thread can find them.
pub struct Candidates {
    instance: wgpu::Instance,
    adapters: Vec<wgpu::Adapter>,
    /// The device of the first adapter, which nearly always serves.
    first_gpu: Option<Result<Gpu>>,
}

impl Candidates {
    /// Finds the adapters whose title contains `adapter_filter`, and opens the best.
    pub fn open(display: OwnedDisplayHandle, adapter_filter: Option<&str>) -> Result<Self> {
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_with_display_handle_from_env(Box::new(display)));
        let adapters = adapters(&instance, adapter_filter)?;
        Ok(Self { instance, first_gpu: adapters.first().map(Gpu::open), adapters })
    }
}

pub struct Surface {
    pub gpu: Gpu,
    instance: wgpu::Instance,
    window: Arc<Window>,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    /// Whether the surface must be configured again before the next frame.
    is_outdated: bool,
}

impl Surface {
    /// Tries the `candidates` in turn, until one configures the surface.
    pub fn new(Candidates { instance, adapters, mut first_gpu }: Candidates, window: &Arc<Window>) -> Result<Self> {
        let mut last_error = anyhow!("no adapter was tried");
        for adapter in &adapters {
            let gpu = first_gpu.take().unwrap_or_else(|| Gpu::open(adapter));
            match gpu.and_then(|gpu| Self::on_adapter(&instance, window, adapter, gpu)) {
                Ok(surface) => {
                    log::info!("adapter: {}", surface.gpu.title());
                    return Ok(surface);
                }
                Err(error) => {
                    last_error =
                        error.context(format!("{} cannot draw in this window", adapter_title(&adapter.get_info())))
                }
            }
        }
        Err(last_error)
    }

    fn on_adapter(instance: &wgpu::Instance, window: &Arc<Window>, adapter: &wgpu::Adapter, gpu: Gpu) -> Result<Self> {
        let surface = instance.create_surface(Arc::clone(window))?;
        let offered = surface.get_capabilities(adapter).formats;
        let format = PREFERRED_FORMATS
            .into_iter()
            .find(|format| offered.contains(format))
            .context("it offers no 8-bit colour format")?;

        let [width, height] = drawable_size(window, &gpu).unwrap_or([1, 1]);
        let default = surface.get_default_config(adapter, width, height).context("it does not support the surface")?;
        let config = wgpu::SurfaceConfiguration { format, present_mode: wgpu::PresentMode::AutoVsync, ..default };
        gpu.with_error_scopes(|| {
            gpu.with_queue_to_itself(|| surface.configure(&gpu.device, &config));
            Ok(())
        })?;
        Ok(Self { gpu, instance: instance.clone(), window: Arc::clone(window), surface, config, is_outdated: false })
    }

    pub fn format(&self) -> TextureFormat {
        self.config.format
    }

    /// The texture to draw the next frame into, or `None` if this frame has to be skipped.
    pub fn acquire(&mut self) -> Result<Option<wgpu::SurfaceTexture>> {
        let Some(size) = drawable_size(&self.window, &self.gpu) else { return Ok(None) };
        if std::mem::take(&mut self.is_outdated) || size != [self.config.width, self.config.height] {
            [self.config.width, self.config.height] = size;
            self.gpu.with_queue_to_itself(|| self.surface.configure(&self.gpu.device, &self.config));
        }

        let (texture, is_outdated) = match self.surface.get_current_texture() {
            CurrentSurfaceTexture::Success(texture) => (Some(texture), false),
            CurrentSurfaceTexture::Suboptimal(texture) => (Some(texture), true),
            CurrentSurfaceTexture::Timeout | CurrentSurfaceTexture::Occluded => (None, false),
            CurrentSurfaceTexture::Outdated => (None, true),
            CurrentSurfaceTexture::Lost => {
                self.surface =
                    self.instance.create_surface(Arc::clone(&self.window)).context("the window's surface was lost")?;
                (None, true)
            }
            CurrentSurfaceTexture::Validation => {
                self.gpu.check_health()?;
                bail!("the window's surface can no longer be drawn to");
            }
        };
        self.is_outdated = is_outdated;
        Ok(texture)
    }
}

/// The window's size in pixels, within the device's limit. `None` if it has no area, which a surface does not allow.
fn drawable_size(window: &Window, gpu: &Gpu) -> Option<[u32; 2]> {
    let size: [u32; 2] = window.inner_size().into();
    (!size.contains(&0)).then(|| size.map(|side| side.min(gpu.limits.max_texture_dimension_2d)))
}
