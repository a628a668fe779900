//! What a running program and its compiler say to each other. The runtime's `smelt_code.c` is the other side.
//!
//! A number is eight bytes, low byte first, and a run of bytes follows its length. Each message is one such run, which
//! starts with its kind. `Introduce` and `Failed` keep their form in every release, so that a mismatch can be told.

/// An object as the program's memory holds it.
#[derive(Clone, Copy)]
pub struct Snapshot<'a> {
    pub address: u64,
    pub bytes: &'a [u8],
}

/// What machine code may call though no stencil does, in the order in which `Introduce` gives their addresses.
pub const IMPLIED: [&str; 3] = ["memcpy", "memmove", "memset"];

pub enum Request<'a> {
    /// `addresses` are those of [`IMPLIED`], then the program's table.
    Introduce { stencils: &'a [u8], process: u64, addresses: Vec<u64> },
    /// The closure to compile, then the closures and `Code`s that it leads to.
    Compile { through_c: bool, objects: Vec<Snapshot<'a>> },
    /// After `Room`.
    Place { address: u64 },
    /// After `Library`.
    Release,
}

pub enum Reply<'a> {
    Failed(&'a str),
    /// To `Compile`, it says that the closure is to stay as it is.
    Done,
    Room {
        size: u64,
    },
    /// A shared object that exports `ENTRY_NAME`.
    Library {
        path: &'a [u8],
    },
    /// `symbols` is an object file for a debugger.
    Placed {
        entry: u64,
        image: &'a [u8],
        symbols: &'a [u8],
    },
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn number(&mut self) -> Option<u64> {
        Some(u64::from_le_bytes(self.0.split_off(..8)?.try_into().ok()?))
    }

    fn run(&mut self) -> Option<&'a [u8]> {
        let length = self.number()?.try_into().ok()?;
        self.0.split_off(..length)
    }

    fn rest<T>(&mut self, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        std::iter::from_fn(|| (!self.0.is_empty()).then(|| item(self))).collect()
    }
}

impl Request<'_> {
    pub fn decode(message: &[u8]) -> Option<Request<'_>> {
        let mut reader = Reader(message);
        Some(match reader.number()? {
            0 => Request::Introduce {
                stencils: reader.run()?,
                process: reader.number()?,
                addresses: reader.rest(Reader::number)?,
            },
            1 => Request::Compile {
                through_c: reader.number()? != 0,
                objects: reader.rest(|reader| Some(Snapshot { address: reader.number()?, bytes: reader.run()? }))?,
            },
            2 => Request::Place { address: reader.number()? },
            3 => Request::Release,
            _ => return None,
        })
    }
}

impl Reply<'_> {
    /// With its length in front.
    pub fn encode(&self) -> Vec<u8> {
        let (numbers, runs): (&[u64], &[&[u8]]) = match *self {
            Reply::Failed(text) => (&[0], &[text.as_bytes()]),
            Reply::Done => (&[1], &[]),
            Reply::Room { size } => (&[2, size], &[]),
            Reply::Library { path } => (&[3], &[path]),
            Reply::Placed { entry, image, symbols } => (&[4, entry], &[image, symbols]),
        };
        let length = 8 * numbers.len() + runs.iter().map(|run| 8 + run.len()).sum::<usize>();
        let mut message = Vec::with_capacity(8 + length);
        message.extend([length as u64].iter().chain(numbers).flat_map(|number| number.to_le_bytes()));
        for run in runs {
            message.extend((run.len() as u64).to_le_bytes());
            message.extend_from_slice(run);
        }
        message
    }
}
