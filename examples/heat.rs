//! Spreads heat over a sphere, on a backend chosen for each call: `cargo run --release --example heat`.

use tandem::{Backend, Scene};

fn main() -> Result<(), tandem::Error> {
    let mut heat = Scene::open("heat")?.with_size(20_000)?.with("shape", "sphere")?.build()?;
    for backend in [Backend::Serial, Backend::Parallel, Backend::Gpu] {
        if let Err(error) = heat.step(backend, 100) {
            println!("{backend}: {error}");
            continue;
        }
        let hottest = heat.field("u")?.into_iter().fold(0.0, f32::max);
        println!("{backend}: the hottest vertex is at {hottest:.4} after {:.2} s", heat.time());
    }

    let decision = heat.decide()?;
    println!("{}. The rules would choose {}.", decision.reason, decision.by_rules);
    heat.step(decision.backend, 100)
}
