//! The decisions from which a generator makes a program.
//!
//! Any list of numbers gives a valid program, so the reducer edits the list and never the text. It relies on one
//! rule: at the start of a part, 0 chooses the simplest thing, which asks nothing more.

use std::ops::Range;

#[derive(Clone, Default)]
pub struct Choices {
    /// Without it, the tape is replayed.
    random: Option<fastrand::Rng>,
    tape: Vec<usize>,
    position: usize,
    /// Where on the tape each statement and expression lies.
    parts: Vec<Range<usize>>,
}

impl Choices {
    pub fn seeded(seed: u64) -> Choices {
        Choices { random: Some(fastrand::Rng::with_seed(seed)), ..Choices::default() }
    }

    fn choose(&mut self, count: usize, draw: impl FnOnce(&mut fastrand::Rng) -> usize) -> usize {
        if self.position == self.tape.len() {
            self.tape.push(self.random.as_mut().map_or(0, draw));
        }
        self.position += 1;
        self.tape[self.position - 1] % count
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.choose(count, |random| random.usize(..count))
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == count - 1
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    /// One of the words of a list.
    pub fn word(&mut self, list: &'static str) -> &'static str {
        self.pick(&list.split_whitespace().collect::<Vec<_>>())
    }

    /// Each part with what could stand for it on the tape: nothing, or its largest inner part. The largest come first.
    fn edits(&self) -> Vec<(Range<usize>, Option<Range<usize>>)> {
        let mut parts: Vec<_> = self.parts.iter().filter(|part| part.len() > 1).cloned().collect();
        parts.sort_by_key(|part| std::cmp::Reverse(part.len()));
        let inner = |part: &Range<usize>| parts.iter().find(|it| part.start < it.start && it.end <= part.end).cloned();
        let hoists = parts.iter().filter_map(|part| Some((part.clone(), Some(inner(part)?))));
        parts.iter().map(|part| (part.clone(), None)).chain(hoists).collect()
    }

    fn edited(&self, (part, inner): (Range<usize>, Option<Range<usize>>)) -> Choices {
        let replacement = inner.map_or(&[0][..], |inner| &self.tape[inner]);
        Choices { tape: [&self.tape[..part.start], replacement, &self.tape[part.end..]].concat(), ..Choices::default() }
    }
}

/// What writes a program from choices.
pub trait Chooser {
    fn choices(&mut self) -> &mut Choices;

    /// Something that the reducer may replace by its simplest form.
    fn part(&mut self, simplest: &str, write: impl FnOnce(&mut Self) -> String) -> String {
        let start = self.choices().position;
        let is_kept = self.choices().choose(2, |_| 1) == 1;
        let text = if is_kept { write(self) } else { simplest.into() };
        let choices = self.choices();
        choices.parts.push(start..choices.position);
        text
    }
}

pub type Generator = fn(&mut Choices) -> String;

/// Shrinks a program for as long as it `fails`. `choices` has made one that does.
pub fn reduce(mut choices: Choices, mut text: String, generate: Generator, fails: impl Fn(&str) -> bool) -> String {
    let (mut index, mut tried_in_vain) = (0, 0);
    let mut edits = choices.edits();
    while tried_in_vain < edits.len() {
        index %= edits.len();
        let mut candidate = choices.edited(edits[index].clone());
        let shorter = generate(&mut candidate);
        if shorter.len() < text.len() && fails(&shorter) {
            (choices, text, tried_in_vain) = (candidate, shorter, 0);
            edits = choices.edits();
        } else {
            (index, tried_in_vain) = (index + 1, tried_in_vain + 1);
        }
    }
    text
}
