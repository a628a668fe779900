//! Stands for `memory.rs` on a system that has no loader.

use crate::cli::Run;
use crate::compile::user_passes::Extensions;
use crate::terminal::failure::{Failure, Result};
use smelt_tast::{Program, Target};

pub enum Start {}

pub fn can_run(_: &Target) -> bool {
    false
}

pub fn load(_: &Extensions, _: &Program, _: &Run) -> Result<Start> {
    Err(Failure::internal("this system has no loader"))
}

impl Start {
    pub fn run(self) -> ! {
        match self {}
    }
}

pub enum Placeable {}

impl Placeable {
    pub fn suits(_: &Target) -> bool {
        false
    }

    pub fn new(_: smelt_native::Compiled) -> Placeable {
        unreachable!("no target suits")
    }

    pub fn size(&self) -> u64 {
        match *self {}
    }

    pub fn reply_for(&self, _: u32, _: u64, _: impl Fn(&str) -> Option<u64>) -> Result<Vec<u8>> {
        match *self {}
    }
}
