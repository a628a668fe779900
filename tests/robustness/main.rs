//! Smelt against hostile inputs and a failing machine.

#![cfg(target_os = "linux")]

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/project.rs"]
mod project;

mod faults;
mod files;
mod limits;
mod text;

/// The start of a Tonel file whose class is `Case`.
const CLASS: &str = "Class { #name : 'Case', #superclass : 'SlangClass' }\n";
const BACKENDS: [&str; 3] = ["eval", "c", "native"];
