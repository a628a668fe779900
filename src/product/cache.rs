//! Keeps the runtime's object files between builds.
//!
//! Invariant: an entry is named by a hash of all that went into it and appears by one rename, so builds that run at
//! once need no lock. It ends in a checksum, so a cache that is damaged, or cannot be read or written, only makes builds
//! slower.

use std::path::{Path, PathBuf};
use std::{env, fs};
use xxhash_rust::xxh3::{Xxh3, xxh3_64_with_seed};

pub struct Entry {
    key: u128,
    path: Option<PathBuf>,
}

impl Entry {
    pub fn new<'a>(ingredients: impl Iterator<Item = &'a str>) -> Entry {
        let mut hash = Xxh3::new();
        for ingredient in ingredients {
            hash.update(&ingredient.len().to_le_bytes());
            hash.update(ingredient.as_bytes());
        }
        let key = hash.digest128();
        Entry { key, path: folder().map(|folder| folder.join(format!("{key:032x}.o"))) }
    }

    /// Copies the entry to `object`, and answers whether there was a sound one.
    pub fn fetch(&self, object: &Path) -> bool {
        let Some(stored) = self.path.as_ref().and_then(|path| fs::read(path).ok()) else { return false };
        let sound = stored.split_last_chunk().filter(|(bytes, sum)| self.checksum(bytes) == **sum);
        sound.is_some_and(|(bytes, _)| fs::write(object, bytes).is_ok())
    }

    pub fn store(&self, object: &Path) {
        if let (Some(path), Ok(bytes)) = (&self.path, fs::read(object))
            && path.parent().is_some_and(|folder| fs::create_dir_all(folder).is_ok())
        {
            let _ = crate::product::output::write(&[&bytes[..], &self.checksum(&bytes)].concat(), path);
        }
    }

    fn checksum(&self, bytes: &[u8]) -> [u8; 8] {
        xxh3_64_with_seed(bytes, self.key as u64).to_le_bytes()
    }
}

pub fn folder() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    variable("SMELT_CACHE_DIR").or_else(|| {
        let caches = variable("XDG_CACHE_HOME").filter(|path| path.is_absolute());
        let caches = caches.or_else(|| Some(env::home_dir()?.join(".cache")))?;
        Some(caches.join("smelt"))
    })
}
