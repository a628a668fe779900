//! From a lowered program to a folder of C, and from that to machine code.
//!
//! Invariant: the work is done in a temporary folder whose path never reaches the product.

use crate::cli::{CFlags, Code, Emit};
use crate::compile::user_passes::Extensions;
use crate::product::toolchain::{self, Platform, Toolchain};
use crate::product::{cache, output};
use crate::terminal::failure::{Failure, Result};
use crate::terminal::stages;
use smelt_cast::File;
use smelt_tast::{Function, Linkage, Program};
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, fs, thread};
use tempfile::TempDir;

pub const MISSING_NAME: &str =
    "an `externC` name with no body must come from a library: name it with `-l`, and its folder with `-L`";

const MISSING_HOOK: &str = "a freestanding program defines the hooks that it needs: `smelt_write`, `smelt_fail`, \
    `smelt_exit`, `smelt_memory_start` and `smelt_memory_end`; any other name must come from a library, by `-l`";

/// All the C of a program: its own file first, then headers and the runtime.
pub fn c_folder(extensions: &Extensions, program: &Program, code: &Code, emit: Emit) -> Result<Vec<File>> {
    stages::begin("writing C");
    let options = smelt_cast::Options {
        line_directives: code.debug,
        stack_guard: !code.no_stack_guard,
        main: emit != Emit::Sharedlib,
    };
    let smelt_cast::Translation { mut files, runtime } =
        extensions.apply(|hooks| Ok(smelt_cast::translate(program, &options, hooks)?))?;
    for name in runtime {
        files.push(runtime_file(name)?);
    }
    Ok(files)
}

pub fn runtime_file(name: &str) -> Result<File> {
    let file = smelt_runtime::c_file(name).ok_or_else(|| Failure::internal(format!("{name} is not built in")))?;
    Ok(File { name: name.into(), text: file.text.into() })
}

/// Each header that C text names in quotes, after the folder of the source that names it.
pub fn local_headers(program: &Program) -> impl Iterator<Item = (&Path, &str)> {
    let templates = program.functions.rows().iter().filter_map(|function| function.template.as_deref());
    templates.flat_map(|template| &template.headers).filter_map(|(name, span)| {
        Some((Path::new(&*program.sources.files[span.file].path).parent()?, name.strip_prefix('"')?.strip_suffix('"')?))
    })
}

/// Makes one product, which lasts as long as it does.
pub struct Workshop<'a> {
    toolchain: &'a Toolchain,
    code: &'a Code,
    flags: &'a CFlags,
    emit: Emit,
    folder: TempDir,
    /// The name that a shared library will have in the end.
    library_name: Option<&'a OsStr>,
}

impl<'a> Workshop<'a> {
    pub fn new(toolchain: &'a Toolchain, code: &'a Code, flags: &'a CFlags, emit: Emit) -> Result<Workshop<'a>> {
        Ok(Workshop { toolchain, code, flags, emit, folder: output::temporary_folder()?, library_name: None })
    }

    /// On Windows and macOS a shared library holds its own name, and that is what a program linked with it seeks.
    pub fn destined_for(self, path: &'a Path) -> Workshop<'a> {
        Workshop { library_name: path.file_name().filter(|_| self.emit == Emit::Sharedlib), ..self }
    }

    /// The product then lasts as long as the folder does.
    pub fn into_folder(self) -> TempDir {
        self.folder
    }

    /// Compiles and links a [`c_folder`], and answers the product's path.
    pub fn make(&self, program: &Program, files: &[File]) -> Result<PathBuf> {
        if self.lacks_entry(program) {
            let help =
                "export a `_start`, name a linker script or an entry in `$CFLAGS`, or ask for `--emit c` or `obj`";
            return Err(Failure::with_help("nothing would start this freestanding executable", help));
        }
        let (own, runtime): (Vec<File>, _) = files.iter().cloned().partition(|file| !file.name.starts_with("smelt"));
        own.iter().try_for_each(|file| self.write(&file.name, file.text.as_bytes()).map(drop))?;
        let sources = own.iter().filter(|file| file.name.ends_with(".c"));
        self.link_with(&runtime, || sources.map(|source| self.program_object(program, source)).collect())
    }

    /// The linker would only warn, and then drop all the code. Any flag of the user's may bring an entry.
    fn lacks_entry(&self, program: &Program) -> bool {
        let Toolchain { target, user_flags, .. } = self.toolchain;
        let has_flags = !user_flags.is_empty() || !self.flags.libraries.is_empty() || self.toolchain.has_own_flags();
        let is_start = |function: &Function| function.linkage == Linkage::Export && &*function.name == "_start";
        let has_start = target.processor() == "avr" || program.functions.rows().iter().any(is_start);
        self.code.freestanding
            && self.emit == Emit::Exe
            && Platform::of(target) == Platform::Elf
            && !has_flags
            && !has_start
    }

    /// Links the native back end's object file with the runtime, and answers the product's path.
    pub fn finish(&self, object: &[u8], runtime: &[File]) -> Result<PathBuf> {
        self.link_with(runtime, || Ok(vec![self.write("program.o", object)?]))
    }

    fn write(&self, name: &str, bytes: &[u8]) -> Result<PathBuf> {
        let path = self.folder.path().join(name);
        fs::write(&path, bytes).map_err(|error| Failure::io(format!("cannot write {path:?}"), error))?;
        Ok(path)
    }

    fn link_with(&self, files: &[File], program: impl FnOnce() -> Result<Vec<PathBuf>>) -> Result<PathBuf> {
        stages::begin("compiling C");
        files.iter().try_for_each(|file| self.write(&file.name, file.text.as_bytes()).map(drop))?;
        let (sources, headers): (Vec<&File>, Vec<&File>) = files.iter().partition(|file| file.name.ends_with(".c"));
        let headers = &headers;
        let objects = thread::scope(|scope| {
            let start = |&source| scope.spawn(move || self.runtime_object(source, headers));
            let runtime: Vec<_> = sources.iter().map(start).collect();
            let program = program();
            let runtime = runtime.into_iter().map(|job| job.join().unwrap_or(Err(Failure::Status(1))));
            let runtime: Result<Vec<PathBuf>> = runtime.collect();
            Result::Ok([program?, runtime?].concat())
        })?;
        stages::begin("linking");
        self.link(&objects)
    }

    fn program_object(&self, program: &Program, source: &File) -> Result<PathBuf> {
        let mut flags = self.common_flags();
        // Smelt's checks hide from gcc's `-O2` how small a loop is, and which of its tests never change.
        let has_checks = self.code.level > 1 && program.c_file.is_none();
        flags.push(self.optimization(if has_checks && self.toolchain.is_gcc() { 3 } else { self.code.level }));
        // Slang's C then does what its simulation does.
        if program.c_file.is_some() && !self.toolchain.is_tcc() {
            flags.extend(["-fwrapv", "-fno-strict-aliasing"].map(String::from));
        }
        let beside: BTreeSet<&Path> = local_headers(program).map(|(folder, _)| folder).collect();
        let option = if self.toolchain.is_tcc() { "-I" } else { "-iquote" };
        flags.extend(beside.into_iter().map(|folder| format!("{option}{}", Path::new(".").join(folder).display())));
        flags.extend(self.flags.include_folders.iter().map(|folder| format!("-I{}", folder.display())));
        self.compile(source, &flags)
    }

    fn runtime_object(&self, source: &File, headers: &[&File]) -> Result<PathBuf> {
        let mut flags = self.common_flags();
        flags.push(self.optimization(2));
        let identity = self.toolchain.identity();
        let texts = headers.iter().chain([&source]).flat_map(|file| [&*file.name, &*file.text]);
        let entry = cache::Entry::new([&*identity].into_iter().chain(flags.iter().map(String::as_str)).chain(texts));
        let object = self.object_path(source);
        if !entry.fetch(&object) {
            entry.store(&self.compile(source, &flags)?);
        }
        Ok(object)
    }

    /// With 16-bit pointers, room runs out before time does.
    fn optimization(&self, level: u8) -> String {
        if level > 0 && self.toolchain.target.pointer_size == 2 { "-Os".to_owned() } else { format!("-O{level}") }
    }

    fn common_flags(&self) -> Vec<String> {
        let target = &self.toolchain.target;
        let gcc_like = !self.toolchain.is_tcc();
        let has_loader = !self.code.freestanding && target.pointer_size > 2;
        let may_be_shared = self.emit == Emit::Sharedlib || (self.emit != Emit::Exe && has_loader);
        let relocatable = may_be_shared && matches!(Platform::of(target), Platform::Elf | Platform::Apple);
        let is_x64_elf = target.triple.starts_with("x86_64") && Platform::of(target) == Platform::Elf;
        let choices: [(bool, &[&str]); _] = [
            (self.code.debug, &["-g"]),
            (self.toolchain.is_cpp(), &["-x", "c++"]),
            // No Sysmel code reads `errno` after arithmetic, and without it `sqrt` is one instruction.
            (gcc_like, &["-ffp-contract=off", "-fno-math-errno"]),
            // Otherwise it drops an endless loop that has no effects, as C11 allows.
            (self.toolchain.is_clang(), &["-fno-finite-loops"]),
            // Its notes on how much older versions passed an aligned struct heed no pragma.
            (self.toolchain.is_gcc(), &["-Wno-psabi"]),
            (gcc_like, &["-ffunction-sections", "-fdata-sections"]),
            (gcc_like && self.code.freestanding, &["-ffreestanding", "-fno-stack-protector"]),
            (gcc_like && relocatable, &["-fPIC"]),
            // The x87's registers are wider than a float.
            (gcc_like && target.triple.starts_with("i686"), &["-msse2", "-mfpmath=sse"]),
            // Many Intel processors decode a jump anew each time if it touches such a boundary, and checks are jumps.
            (self.toolchain.is_gcc() && is_x64_elf, &["-Wa,-mbranches-within-32B-boundaries"]),
        ];
        choices.iter().filter(|(wanted, _)| *wanted).flat_map(|(_, flags)| *flags).map(|&flag| flag.into()).collect()
    }

    fn object_path(&self, source: &File) -> PathBuf {
        self.folder.path().join(&*source.name).with_extension("o")
    }

    fn compile(&self, source: &File, flags: &[String]) -> Result<PathBuf> {
        let object = self.object_path(source);
        let mut command = self.toolchain.command();
        command.args(flags);
        if !self.toolchain.is_tcc() {
            let here = env::current_dir().ok().filter(|here| self.code.debug && here.parent().is_some());
            for folder in here.as_deref().into_iter().chain([self.folder.path()]) {
                command.arg(format!("-fdebug-prefix-map={}=.", folder.display()));
            }
        }
        command.args(&self.toolchain.user_flags).arg("-c").arg(self.folder.path().join(&*source.name));
        let help = "`smelt build --emit c` writes the C to a folder";
        toolchain::run(command.arg("-o").arg(&object), &format!("compile {}", source.name), help)?;
        Ok(object)
    }

    fn link(&self, objects: &[PathBuf]) -> Result<PathBuf> {
        let platform = Platform::of(&self.toolchain.target);
        let name = match self.library_name {
            _ if platform != Platform::Windows => "program".as_ref(),
            Some(name) if Path::new(name).extension().is_some() => name,
            // Windows' linkers add `.exe` to a name with no extension.
            _ => "program.exe".as_ref(),
        };
        let folder = self.folder.path().join("product");
        output::make_folder(&folder)?;
        let product = folder.join(name);
        if self.emit == Emit::Staticlib {
            let help = "`$AR` names the archiver";
            toolchain::run(self.toolchain.archiver()?.arg(&product).args(objects), "make the library", help)?;
            return Ok(product);
        }
        let mut command = self.toolchain.command();
        command.args(self.link_flags(platform)).args(self.code.debug.then_some("-g"));
        if let Some(name) = self.library_name.filter(|_| platform == Platform::Apple) {
            command.arg("-install_name").arg(name);
        }
        command.args(&self.toolchain.user_flags);
        if !self.toolchain.is_tcc() {
            // Undoes a `-x c++` of the user's.
            command.args(["-x", "none"]);
        }
        command.args(objects).arg("-o").arg(&product);
        if self.emit != Emit::Obj {
            for folder in &self.flags.link_folders {
                command.arg("-L").arg(folder);
            }
            command.args(self.flags.libraries.iter().map(|library| format!("-l{}", library.display())));
            command.args(self.system_libraries());
        }
        toolchain::run(
            &mut command,
            "link the program",
            if self.code.freestanding { MISSING_HOOK } else { MISSING_NAME },
        )?;
        Ok(product)
    }

    fn system_libraries(&self) -> Vec<&'static str> {
        let target = &self.toolchain.target;
        let (bare, processor) = (self.code.freestanding, target.processor());
        let lacks_atomics = target.triple.contains("linux") && matches!(processor, "m68k" | "powerpc" | "riscv64");
        let choices: [(bool, &[&str]); _] = [
            (!bare, &["-lm"]),
            (!bare && lacks_atomics, &["-Wl,--as-needed", "-latomic"]),
            // An AVR's start-up file is its table of vectors, and needs no libc.
            (bare, if processor == "avr" { &["-nodefaultlibs"] } else { &["-nostdlib"] }),
            (bare && self.emit == Emit::Exe, &["-static"]),
            // The compiler's own arithmetic.
            (bare && self.toolchain.is_gcc(), &["-lgcc"]),
        ];
        choices.iter().filter(|(wanted, _)| *wanted).flat_map(|(_, flags)| *flags).copied().collect()
    }

    fn link_flags(&self, platform: Platform) -> &'static [&'static str] {
        match (self.emit, platform) {
            (Emit::Obj, _) => &["-r", "-nostdlib"],
            // Each library keeps to its own copy of the runtime.
            (Emit::Sharedlib, _) if self.toolchain.is_tcc() => &["-shared", "-Wl,-Bsymbolic"],
            (Emit::Sharedlib, Platform::Elf) => &["-shared", "-Wl,-Bsymbolic-functions", "-Wl,--gc-sections"],
            // The linker would derive the library's address from its temporary path.
            (Emit::Sharedlib, Platform::Windows) => &["-shared", "-Wl,--no-insert-timestamp,--disable-auto-image-base"],
            (Emit::Sharedlib, _) => &["-shared"],
            _ if self.toolchain.is_tcc() => &[],
            (_, Platform::Elf) => &["-Wl,--gc-sections"],
            // The default stack is a quarter of the other systems'.
            (_, Platform::Windows) => &["-Wl,--gc-sections", "-Wl,--no-insert-timestamp", "-Wl,--stack,8388608"],
            (_, Platform::Apple) => &["-Wl,-dead_strip"],
            // The default stack is 64 KB, and overflows into the globals.
            (_, Platform::Wasm) => &["-Wl,--stack-first", "-Wl,-z,stack-size=8388608"],
        }
    }
}
