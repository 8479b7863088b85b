//! Tests of whole networks, with one file for each topic.

mod backends;
mod dynamics;
mod experiments;
mod helpers;
mod layouts;
mod models;
mod plasticity;
mod tables;
