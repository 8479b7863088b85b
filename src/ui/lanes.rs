//! The lanes of a race in the view: where each lies, and its figures in large type.

use egui::{Align2, Color32, FontId, Painter, Rect, Sense, Ui, Vec2, pos2, vec2};

use super::clock::time_text;
use super::theme;
use crate::model::format_number;
use crate::race::{Lane, Race, Span, format_ratio};
use crate::run::Machine;
use crate::select::Backend;
use crate::view::Camera;

/// The room that a lane's figures are laid out for, in points. They are scaled to the room that they get.
const FIGURES_SIZE: Vec2 = vec2(320.0, 112.0);
const MAX_FIGURES_SCALE: f32 = 1.3;
/// The figures take at most this fraction of a lane.
const MAX_FIGURES_FRACTION: f32 = 0.4;
const GAP: f32 = 3.0;

/// Where one lane is shown.
#[derive(Clone, Copy)]
pub struct LaneRects {
    pub backend: Backend,
    pub figures: Rect,
    pub picture: Rect,
}

/// Divides `area` among `backends`, one above another or side by side. All pictures have the same size.
fn divide(area: Rect, backends: &[Backend], is_stacked: bool) -> Vec<LaneRects> {
    let direction = if is_stacked { Vec2::Y } else { Vec2::X };
    let stride = ((area.size().dot(direction) + GAP) / backends.len() as f32).floor();
    let size = if is_stacked { vec2(area.width(), stride - GAP) } else { vec2(stride - GAP, area.height()) };

    let room = size * if is_stacked { vec2(MAX_FIGURES_FRACTION, 1.0) } else { vec2(1.0, MAX_FIGURES_FRACTION) };
    let figures_size = (FIGURES_SIZE * (room / FIGURES_SIZE).min_elem().min(MAX_FIGURES_SCALE)).floor();
    let rects = |(index, &backend): (usize, &Backend)| {
        let lane = Rect::from_min_size(area.min + direction * stride * index as f32, size.max(Vec2::splat(1.0)));
        let (figures, picture) = if is_stacked {
            lane.split_left_right_at_x(lane.left() + figures_size.x)
        } else {
            lane.split_top_bottom_at_y(lane.top() + figures_size.y)
        };
        LaneRects { backend, figures, picture }
    };
    backends.iter().enumerate().map(rects).collect()
}

/// Lays the lanes of `race` out in `area`, in whichever way shows its scene larger.
pub fn lay_out(area: Rect, race: &Race) -> Vec<LaneRects> {
    let run = race.leader().run();
    let bounds = run.description().bounds;
    // The scene's own camera decides, so that turning the view never rearranges the lanes.
    let magnification = |lanes: &Vec<LaneRects>| {
        let mut camera = Camera::new(run.scene().camera, bounds);
        camera.update_bounds(bounds, lanes[0].picture.aspect_ratio());
        lanes[0].picture.height() / camera.height_at(bounds.centre())
    };

    let backends: Vec<Backend> = race.settings().lanes().collect();
    let [stacked, side_by_side] = [true, false].map(|is_stacked| divide(area, &backends, is_stacked));
    if magnification(&stacked) > magnification(&side_by_side) { stacked } else { side_by_side }
}

/// What `backend` runs on, such as "16 threads".
fn hardware(backend: Backend, machine: &Machine) -> String {
    match (backend, machine.gpu()) {
        (Backend::Parallel, _) if machine.threads > 1 => format!("{} threads", machine.threads),
        (Backend::Serial | Backend::Parallel, _) => "1 thread".to_owned(),
        (Backend::Gpu, Ok(_)) if machine.has_software_adapter() => "emulated on the CPU".to_owned(),
        (Backend::Gpu, Ok(gpu)) => gpu.info.name.clone(),
        (Backend::Gpu, Err(_)) => String::new(),
    }
}

/// Paints in the coordinates of [`FIGURES_SIZE`], scaled into the room that the figures have.
struct Board {
    painter: Painter,
    rect: Rect,
    scale: f32,
}

impl Board {
    fn new(ui: &Ui, room: Rect) -> Self {
        let scale = (room.size() / FIGURES_SIZE).min_elem().min(MAX_FIGURES_SCALE);
        let rect = Align2::LEFT_CENTER.align_size_within_rect(scale * FIGURES_SIZE, room);
        Self { painter: ui.painter_at(room), rect, scale }
    }

    /// Paints `text` with its bottom left corner at `x` and `y`, in smaller type if it is wider than `max_width`.
    /// Returns the x at which it ends.
    fn text(&self, [x, y]: [f32; 2], max_width: f32, text: &str, size: f32, colour: Color32) -> f32 {
        let layout = |size: f32| {
            self.painter.layout_no_wrap(text.to_owned(), FontId::proportional(size.round().max(1.0)), colour)
        };
        let mut galley = layout(size * self.scale);
        if galley.size().x > max_width * self.scale {
            galley = layout((size * self.scale * max_width * self.scale / galley.size().x).floor());
        }

        let width = galley.size().x;
        self.painter.galley(self.rect.min + self.scale * vec2(x, y) - vec2(0.0, galley.size().y), galley, colour);
        x + width / self.scale
    }

    /// Paints a bar along the foot of the board, which is filled to `fraction`.
    fn bar(&self, fraction: f64, colour: Color32) {
        let track = Rect::from_min_max(pos2(14.0, 97.0), pos2(FIGURES_SIZE.x - 14.0, 105.0)) * self.scale;
        let track = track.translate(self.rect.min.to_vec2());
        self.painter.rect_filled(track, 2, theme::palette().control);
        self.painter.rect_filled(track.with_max_x(egui::lerp(track.x_range(), fraction as f32)), 2, colour);
    }
}

/// Shows a lane's name and figures, or in place of its picture why it cannot run.
pub fn show_figures(ui: &mut Ui, rects: LaneRects, race: &Race) {
    let palette = theme::palette();
    let colour = theme::backend_colour(rects.backend);
    let board = Board::new(ui, rects.figures);
    board.painter.rect_filled(rects.figures, 0, palette.inset);
    let name_end = board.text([14.0, 30.0], 100.0, rects.backend.label(), 23.0, colour);
    let hardware = hardware(rects.backend, race.leader().run().machine());
    board.text([name_end + 8.0, 27.0], 230.0 - name_end, &hardware, 13.0, palette.muted);

    let summary = match race.lane(rects.backend) {
        Ok(lane) => paint_measurements(&board, lane, race, colour),
        Err(reason) => {
            board.text([14.0, 72.0], 290.0, "cannot run", 26.0, palette.muted);
            let text = egui::RichText::new(theme::sentence(reason)).size(16.0).color(palette.warning);
            ui.painter().rect_filled(rects.picture, 0, palette.inset);
            ui.place(rects.picture.shrink(16.0), egui::Label::new(text).wrap());
            "cannot run".to_owned()
        }
    };
    let label = format!("{} lane: {summary}", rects.backend.label());
    let response = ui.interact(rects.figures, ui.scope_id().with(rects.backend), Sense::hover());
    response.widget_info(|| egui::WidgetInfo::labeled(egui::accesskit::Role::Label, true, &label));
}

/// Paints a lane's speed-up, simulated time and cost, and a bar for its speed. Returns them as one text.
fn paint_measurements(board: &Board, lane: &Lane, race: &Race, colour: Color32) -> String {
    let palette = theme::palette();
    let (Some(speedup), Some(ms)) = (race.speedup(lane, Span::Lately), race.ms_per_step(lane, Span::Lately)) else {
        let is_waiting = lane.run().is_idle() && !race.is_in_round();
        let status = if is_waiting { "ready" } else { "getting ready…" };
        board.text([14.0, 72.0], 290.0, status, 26.0, palette.muted);
        return status.to_owned();
    };

    let speedup = format!("{}×", format_ratio(speedup));
    board.text([14.0, 79.0], 118.0, &speedup, 44.0, colour);
    let reference = race.lanes()[0].backend().label();
    board.text([14.0, 92.0], 130.0, &format!("the speed of {reference}"), 12.0, palette.muted);

    let progress = progress_text(lane);
    let cost = format!("{} ms a step", format_number(ms));
    board.text([152.0, 62.0], 160.0, &progress, 26.0, palette.text);
    board.text([152.0, 89.0], 160.0, &cost, 20.0, palette.text);

    let is_leader = race.is_clear_leader(lane, Span::Lately);
    let has_rivals = race.lanes().len() > 1 && !race.settings().same_step;
    if is_leader && has_rivals && (race.is_over() || lane.has_ended()) {
        board.text([248.0, 29.0], 62.0, "wins", 22.0, colour);
    }
    board.bar(bar_fraction(lane, race), colour);
    format!("{speedup}, {progress}, {cost}")
}

/// How far a lane has come, or how long it took to solve its problem.
fn progress_text(lane: &Lane) -> String {
    let run = lane.run();
    if run.is_solved() {
        format!("solved in {} ms", format_number(1e3 * lane.compute_seconds()))
    } else {
        time_text(run)
    }
}

/// A lane's speed as a fraction of the fastest lane's.
fn bar_fraction(lane: &Lane, race: &Race) -> f64 {
    let speedup = |lane: &Lane| race.speedup(lane, Span::Lately).unwrap_or(0.0);
    speedup(lane) / race.lanes().iter().map(speedup).fold(f64::MIN_POSITIVE, f64::max)
}
