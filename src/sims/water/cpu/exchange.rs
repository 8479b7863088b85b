//! The end of a step that sets new anchors, which is also when water enters and leaves the tank.

use super::contents::Contents;
use super::equations;
use crate::sims::water::anchors::Anchor;
use crate::sims::water::constants::Constants;
use crate::sims::water::particle::Neighbour;
use crate::sims::water::tank::Tank;

impl Contents {
    /// Anchors every particle where it is. The next step lists their neighbours anew.
    pub fn set_anchors(&mut self, tank: &Tank, constants: &Constants) {
        for (anchor, particle) in self.anchors.iter_mut().zip(&self.water) {
            anchor.position = particle.position;
        }
        for (anchor, particle) in self.bodies.anchors.iter_mut().zip(&tank.bodies().boundary) {
            *anchor = self.bodies.states[particle.body()].point(particle.offset);
        }

        if constants.outlet_count > 0 {
            let stays = |position| !constants.outlets().iter().any(|outlet| outlet.drains(position));
            self.water.retain(|particle| stays(particle.position));
            self.anchors.retain(|anchor| stays(anchor.position));
        }
        self.release_from_inlets(constants);
        self.is_listed = false;
    }

    /// Turns the layers that have passed each inlet's face into water.
    fn release_from_inlets(&mut self, constants: &Constants) {
        let states = &self.bodies.states[constants.first_inlet as usize..];
        for (inlet, state) in constants.inlets().iter().zip(states) {
            for index in 0..state.new_layers * inlet.sites {
                let source = (inlet.first_particle + index) as usize;
                // The buffer has already slipped back.
                let passed = self.bodies.anchors[source] + state.new_layers as f32 * inlet.layer_step;
                let position = constants.walls().clamp(passed, constants.wall_margin);
                let compression = constants.limit_suction(self.boundary[source].compression);
                let precomputed = equations::relative_volume(compression);
                self.water.push(Neighbour { position, compression, velocity: state.velocity, precomputed });

                let layer = state.released_layers.wrapping_sub(state.new_layers).wrapping_add(index / inlet.sites);
                let in_layer = inlet.first_site + index % inlet.sites;
                let id = layer.wrapping_mul(constants.inlet_sites).wrapping_add(constants.first_released_id + in_layer);
                self.anchors.push(Anchor { position, id });
            }
        }
    }
}
