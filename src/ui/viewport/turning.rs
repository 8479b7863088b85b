//! Circling the scene slowly while the user does nothing.

use std::time::Duration;

use super::Viewport;

/// The camera starts to turn after this many seconds without input, and reaches its speed in as many again.
const IDLE_SECONDS: f64 = 3.0;
/// In radians a second, which is a full turn in a minute.
const TURN_RATE: f32 = std::f32::consts::TAU / 60.0;
/// A late frame turns the camera as far as one of this many seconds, so that it does not jump.
const MAX_FRAME_SECONDS: f32 = 0.25;

impl Viewport {
    /// Turns the camera by one frame's worth if there has been no input for a while, and asks for the next frame.
    pub(in crate::ui) fn turn_if_idle(&mut self, context: &egui::Context) {
        let (now, frame_seconds) = context.input(|input| (input.time, input.stable_dt.min(MAX_FRAME_SECONDS)));
        if context.input(|input| input.pointer.any_down() || !input.events.is_empty()) {
            self.last_input_time = now;
        }

        let turning_for = now - self.last_input_time - IDLE_SECONDS;
        let speed = (turning_for / IDLE_SECONDS).clamp(0.0, 1.0) as f32;
        self.camera.turn(speed * TURN_RATE * frame_seconds);
        context.request_repaint_after(Duration::from_secs_f64((-turning_for).max(0.0)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_camera_turns_once_it_is_left_alone_and_stops_at_any_input() {
        let context = egui::Context::default();
        let mut viewport = Viewport::default();
        let mut yaw_after = |seconds: std::ops::Range<u32>, events: Vec<egui::Event>| {
            for frame in 10 * seconds.start..10 * seconds.end {
                let input = egui::RawInput {
                    time: Some(f64::from(frame) / 10.0),
                    events: events.clone(),
                    ..Default::default()
                };
                context.run_ui(input, |ui| viewport.turn_if_idle(ui.ctx())).textures_delta.clear();
            }
            viewport.camera.pose().yaw
        };

        let start = yaw_after(0..1, Vec::new());
        assert_eq!(yaw_after(1..3, Vec::new()), start);
        let at_speed = yaw_after(3..7, Vec::new());
        let later = yaw_after(7..17, Vec::new());
        assert!((later - at_speed - 60.0).abs() < 0.5, "{at_speed} to {later}");
        assert_eq!(yaw_after(17..20, vec![egui::Event::PointerMoved(egui::Pos2::ZERO)]), later);
    }
}
