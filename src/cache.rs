//! Keeps the runtime's object files between builds.
//!
//! Invariant: an entry is named by a hash of all that went into it and appears by one rename, so builds that run at
//! once need no lock. A cache that cannot be read or written only makes builds slower.

use std::path::{Path, PathBuf};
use std::{env, fs};
use xxhash_rust::xxh3::Xxh3;

pub struct Entry {
    path: Option<PathBuf>,
}

impl Entry {
    pub fn new<'a>(ingredients: impl Iterator<Item = &'a str>) -> Entry {
        let mut hash = Xxh3::new();
        for ingredient in ingredients {
            hash.update(&ingredient.len().to_le_bytes());
            hash.update(ingredient.as_bytes());
        }
        Entry { path: folder().map(|folder| folder.join(format!("{:032x}.o", hash.digest128()))) }
    }

    /// Copies the entry to `object`, and answers whether there was one. A crash can leave an entry empty.
    pub fn fetch(&self, object: &Path) -> bool {
        self.path.as_ref().is_some_and(|path| fs::copy(path, object).is_ok_and(|length| length > 0))
    }

    pub fn store(&self, object: &Path) {
        if let Some(path) = &self.path
            && path.parent().is_some_and(|folder| fs::create_dir_all(folder).is_ok())
        {
            let _ = crate::output::install(object, path);
        }
    }
}
pub fn folder() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    variable("SMELT_CACHE_DIR").or_else(|| {
        let caches = variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")))?;
        Some(caches.join("smelt"))
    })
}
