//! Tells the compiler which target is its own.

fn main() -> Result<(), std::env::VarError> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-env=SMELT_HOST={}", std::env::var("TARGET")?);
    Ok(())
}
