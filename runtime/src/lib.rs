//! Internal to Smelt.
