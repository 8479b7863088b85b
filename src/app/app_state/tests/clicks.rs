//! What counts as a click, whatever the rate of frames.

use egui::{Event, PointerButton, Pos2, RawInput, Rect, pos2};

use super::open_scene;
use crate::app::offscreen_renderer::OFFSCREEN_FORMAT;
use crate::select::Backend;
use crate::view::Capture;

const WINDOW_CORNER: Pos2 = pos2(1280.0, 720.0);
const PARALLEL_BUTTON: Pos2 = pos2(1105.0, 84.0);

/// The backend after a press on Parallel's button that is released `frames` later, each `frame_seconds` long.
fn backend_after_press(frames: usize, frame_seconds: f64) -> Option<Backend> {
    let mut state = open_scene("heat", &[])?;
    let capture = Capture::new(&state.canvas.gpu, [320, 180], OFFSCREEN_FORMAT).unwrap();
    let mut input = RawInput { screen_rect: Some(Rect::from_min_max(Pos2::ZERO, WINDOW_CORNER)), ..Default::default() };
    input.viewports.entry(input.viewport_id).or_default().native_pixels_per_point = Some(0.25);

    let hover = Event::PointerMoved(PARALLEL_BUTTON);
    let button = |pressed| Event::PointerButton {
        pos: PARALLEL_BUTTON,
        button: PointerButton::Primary,
        pressed,
        modifiers: Default::default(),
    };
    // The panels take a few frames to settle.
    let mut events = vec![hover.clone(); 4];
    events.push(button(true));
    events.extend(vec![hover; frames - 1]);
    events.push(button(false));

    for (frame, event) in events.into_iter().enumerate() {
        let time = Some(frame as f64 * frame_seconds);
        state.draw_frame(RawInput { time, events: vec![event], ..input.clone() }, &capture.target);
    }
    state.controller.wait_until_idle();
    Some(state.controller.run().unwrap().backend())
}

#[test]
fn a_press_and_a_release_in_consecutive_frames_are_a_click_however_slow_the_frames() {
    for frame_seconds in [0.02, 1.0, 5.0] {
        let Some(backend) = backend_after_press(1, frame_seconds) else { return };
        assert_eq!(backend, Backend::Parallel, "{frame_seconds} s a frame");
    }
}

/// A brush that is held still depends on this, since it paints only once the press has become a drag.
#[test]
fn a_press_that_is_held_over_many_frames_is_no_click() {
    let Some(backend) = backend_after_press(12, 0.1) else { return };
    assert_eq!(backend, Backend::Serial);
}
