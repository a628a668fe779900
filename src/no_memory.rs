//! Stands for `memory.rs` on a system that has no loader.

use crate::cli::Run;
use crate::failure::{Failure, Result};
use crate::user_passes::Extensions;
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
