//! The commands that write a web page. Each page is one file, with its style and its script inside.

pub mod explore;
pub mod reference;
