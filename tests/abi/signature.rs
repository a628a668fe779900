//! Draws C signatures and values for them. A seed always gives the same ones.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scalar {
    Integer { bits: u32, signed: bool },
    Boolean,
    Pointer,
    Float32,
    Float64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Scalar(Scalar),
    /// Indexes `Batch::records`.
    Record(usize),
}

pub struct Field {
    pub ty: Type,
    /// Makes it an array.
    pub count: Option<usize>,
    pub alignment: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    Struct,
    Packed,
    Union,
}

pub struct Record {
    pub layout: Layout,
    pub fields: Vec<Field>,
}

#[derive(Clone, Copy)]
pub enum Step {
    Field(usize),
    Element(usize),
}

/// One number in a value.
pub struct Leaf {
    pub path: Vec<Step>,
    pub scalar: Scalar,
    /// Unique in its batch, so that a failure can name it.
    pub id: usize,
    /// An integer is the low bits of this, so that the rest may linger in its register.
    pub noise: u64,
}

pub struct Value {
    pub ty: Type,
    pub leaves: Vec<Leaf>,
}

pub struct Signature {
    pub arguments: Vec<Value>,
    /// How many of the arguments come before a `...`, if there is one.
    pub fixed: Option<usize>,
    pub result: Option<Value>,
    /// Whether the calls go through function pointers.
    pub indirect: bool,
}

pub struct Batch {
    /// Each holds only earlier ones.
    pub records: Vec<Record>,
    pub signatures: Vec<Signature>,
    leaves: usize,
    random: fastrand::Rng,
}

impl Leaf {
    pub fn integer(&self) -> i128 {
        match self.scalar {
            Scalar::Integer { bits, signed: true } => ((self.noise << (64 - bits)) as i64 >> (64 - bits)).into(),
            Scalar::Integer { bits, signed: false } => (self.noise << (64 - bits) >> (64 - bits)).into(),
            Scalar::Boolean => (self.noise & 1).into(),
            _ => self.noise.into(),
        }
    }

    /// Exact in either width.
    pub fn float(&self) -> f64 {
        f64::from(self.noise as i16) / 4.0
    }
}

impl Signature {
    pub fn parameters(&self) -> &[Value] {
        &self.arguments[..self.fixed.unwrap_or(self.arguments.len())]
    }

    /// How many numbers are compared when Smelt calls C, and when C calls Smelt, which has no variadic functions.
    fn comparisons(&self) -> usize {
        let one_way: usize = self.arguments.iter().chain(&self.result).map(|value| value.leaves.len()).sum();
        let records = self.arguments.iter().filter(|value| matches!(value.ty, Type::Record(_))).count();
        records + if self.fixed.is_some() { one_way } else { 2 * one_way }
    }
}

/// What a list of arguments or fields leans towards, since a fair mix would seldom use up either kind of register.
#[derive(Clone, Copy)]
enum Bias {
    None,
    Integers,
    Floats,
    Only(Scalar),
}

impl Batch {
    pub fn draw(seed: u64, count: usize) -> Batch {
        let random = fastrand::Rng::with_seed(seed);
        let mut batch = Batch { records: Vec::new(), signatures: Vec::new(), leaves: 0, random };
        batch.signatures = (0..count).map(|_| batch.signature()).collect();
        batch
    }

    /// What its two halves print if they agree.
    pub fn output(&self) -> String {
        format!("{} compared\n", self.signatures.iter().map(Signature::comparisons).sum::<usize>())
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn one_in(&mut self, odds: u32) -> bool {
        self.random.u32(..odds) == 0
    }

    fn signature(&mut self) -> Signature {
        let count = self.pick(&[0, 1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20]);
        let fixed = (count > 1 && self.one_in(4)).then(|| self.random.usize(1..count));
        let bias = self.pick(&[Bias::None, Bias::None, Bias::Integers, Bias::Floats]);
        let argument = |index| {
            let ty = match fixed {
                // `va_start` needs a parameter that C does not promote.
                Some(fixed) if index + 1 == fixed => Type::Scalar(self.pick(&[Scalar::Pointer, Scalar::Float64])),
                Some(fixed) if index >= fixed => Type::Scalar(self.scalar(bias)),
                _ if self.one_in(3) => self.any_record(),
                _ => Type::Scalar(self.scalar(bias)),
            };
            self.value(ty)
        };
        let arguments = (0..count).map(argument).collect();
        let result = match self.random.u32(..8) {
            0 => None,
            1..=2 => Some(Type::Scalar(self.scalar(Bias::None))),
            _ => Some(self.any_record()),
        };
        let result = result.map(|ty| self.value(ty));
        Signature { arguments, fixed, result, indirect: fixed.is_none() && self.one_in(2) }
    }

    fn scalar(&mut self, bias: Bias) -> Scalar {
        let is_float = match bias {
            Bias::Only(scalar) => return scalar,
            Bias::None => self.one_in(3),
            Bias::Integers => self.one_in(10),
            Bias::Floats => !self.one_in(10),
        };
        if is_float {
            return self.pick(&[Scalar::Float32, Scalar::Float64]);
        }
        let integer = Scalar::Integer { bits: self.pick(&[8, 16, 32, 64]), signed: self.one_in(2) };
        if self.one_in(5) { self.pick(&[Scalar::Boolean, Scalar::Pointer]) } else { integer }
    }

    fn any_record(&mut self) -> Type {
        let byte = Scalar::Integer { bits: 8, signed: false };
        let only = [Scalar::Float32, Scalar::Float64, byte].map(Bias::Only);
        let bias = self.pick(&[Bias::None, Bias::None, Bias::None, Bias::Floats, only[0], only[1], only[2]]);
        self.record(bias, 2)
    }

    fn record(&mut self, bias: Bias, depth: u32) -> Type {
        let layout = if self.one_in(3) { self.pick(&[Layout::Packed, Layout::Union]) } else { Layout::Struct };
        let count = self.pick(if depth == 2 { &[1, 1, 2, 2, 2, 3, 3, 4, 5] } else { &[1, 1, 2] });
        let fields = (0..count).map(|_| self.field(bias, depth)).collect();
        self.records.push(Record { layout, fields });
        Type::Record(self.records.len() - 1)
    }

    fn field(&mut self, bias: Bias, depth: u32) -> Field {
        let ty =
            if depth > 0 && self.one_in(6) { self.record(bias, depth - 1) } else { Type::Scalar(self.scalar(bias)) };
        let count = match ty {
            Type::Scalar(Scalar::Integer { bits: 8, .. }) if self.one_in(2) => Some(self.random.usize(1..=17)),
            _ => self.one_in(6).then(|| self.pick(&[1, 2, 2, 3, 4])),
        };
        let alignment = (matches!(ty, Type::Scalar(_)) && self.one_in(14)).then(|| self.pick(&[8, 16, 16, 32]));
        Field { ty, count, alignment }
    }

    fn value(&mut self, ty: Type) -> Value {
        let mut leaves = Vec::new();
        self.add_leaves(ty, Vec::new(), &mut leaves);
        Value { ty, leaves }
    }

    fn add_leaves(&mut self, ty: Type, path: Vec<Step>, leaves: &mut Vec<Leaf>) {
        let record = match ty {
            Type::Record(record) => record,
            Type::Scalar(scalar) => {
                self.leaves += 1;
                return leaves.push(Leaf { path, scalar, id: self.leaves, noise: self.random.u64(..) });
            }
        };
        let mut fields = 0..self.records[record].fields.len();
        if self.records[record].layout == Layout::Union {
            let chosen = self.random.usize(fields);
            fields = chosen..chosen + 1;
        }
        for index in fields {
            let Field { ty, count, .. } = self.records[record].fields[index];
            // The ends of a long array are enough.
            for element in (0..count.unwrap_or(1)).filter(|&it| it < 2 || it + 2 >= count.unwrap_or(1)) {
                let steps = [Step::Field(index)].into_iter().chain(count.map(|_| Step::Element(element)));
                self.add_leaves(ty, path.iter().copied().chain(steps).collect(), leaves);
            }
        }
    }
}
