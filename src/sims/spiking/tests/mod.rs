//! Tests of whole networks, with one file for each topic.

mod backends;
mod dynamics;
mod helpers;
mod layouts;
mod models;
mod tables;
