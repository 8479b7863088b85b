//! The one reader of tables, as a spreadsheet, a database, an instrument or a script saves them, perhaps gzipped.
//!
//! 1. [`Sample`] cuts the first lines at each separator in turn.
//! 2. One of those lines is picked as the start of the [`Table`], which also settles the separator. A caller that
//!    knows its columns' names picks the header that has them; [`NumericTable`] picks by the shape of the rows.
//! 3. A [`Mapper`] gives each role its column, by the user's choice or by name, and refuses where that is in doubt.

mod cells;
mod file;
mod mapper;
mod names;
mod numbers;
mod numeric;
mod rows;
mod sample;

pub use cells::{Cells, cell, is_missing};
pub use file::{read_start, read_text};
pub use mapper::Mapper;
pub use names::{normalised_name, split_words};
pub use numbers::{NumberParser, may_have_thousands};
pub use numeric::NumericTable;
pub use rows::Table;
pub use sample::{Line, Sample};
