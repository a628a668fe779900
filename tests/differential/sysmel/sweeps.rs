//! Pure formulas that run over a table of edge values.
//!
//! Elsewhere an operation meets one or two pairs of operands, and a fault in a range or a rewrite shows for few pairs.

use super::Writer;
use super::types::{FIXED, INT64, Type};
use crate::choices::Chooser;
use std::fmt::Write;

const EDGES: usize = 12;

impl Writer<'_> {
    pub fn edge_table(&mut self) -> String {
        let mut text = format!("global edges mutable := Int64[{EDGES}] new.\n");
        for index in 0..EDGES {
            // A value near the top of a width is negative, or large, in each type that it is cut to.
            let (top, noise) = (self.choices.pick(&[7, 15, 31, 31, 63, 63]), self.choices.below(1 << 30) as i64);
            let value = match self.choices.below(3) {
                0 => INT64.constant(self.choices),
                _ => format!("{}i64", (noise.wrapping_mul(0x1E37_79B9_7F4A_7C15) >> (63 - top)) ^ (1 << (top - 1))),
            };
            write!(text, "edges[{index}] := {value}. ").unwrap();
        }
        text + "\n"
    }

    pub fn sweep(&mut self) -> String {
        let is_unbounded = self.types.contains(&Type::Integer) && self.choices.one_in(2);
        let (cut, turns) =
            (self.choices.pick(&[FIXED, &FIXED[..2]].concat()).name(), if is_unbounded { 2 } else { EDGES });
        let of = if is_unbounded { Type::Integer.name() } else { cut.clone() };
        let mut text = format!(
            "    {{ let sum mutable := 0u64. 0 until: {EDGES} do: {{:i | 0 until: {turns} do: {{:j |\n        \
             let a := edges[i] as{cut} as{of}. let b := edges[i + j % {EDGES}] as{cut} as{of}.\n"
        );
        for _ in 0..6 {
            text += &self.part("", |this| {
                let formula = this.formula(3);
                let folded = if is_unbounded { format!("({formula} % 1000000007)") } else { formula };
                format!("        sum := sum * 31 + {folded} asUInt64.\n")
            });
        }
        text + "    }}. printLine(sum) }.\n"
    }

    fn formula(&mut self, depth: usize) -> String {
        self.part("a", |this| {
            let Some(depth) = depth.checked_sub(1).filter(|_| !this.choices.one_in(4)) else {
                return this.choices.word("a b").into();
            };
            let sub = |this: &mut Self| this.formula(depth);
            let small = |this: &mut Self| this.choices.word("1 2 3 4 5 7 8 10 16 31 32 64 100 127");
            match this.choices.below(8) {
                0 | 1 => format!("({} {} {})", sub(this), this.choices.word("+ - * * & | ^ min: max:"), sub(this)),
                2..=4 => format!("({} {} {})", sub(this), this.choices.word("/ / % % & | + - * << >>"), small(this)),
                5 => format!("({} {})", sub(this), this.choices.word("negated abs bitInvert")),
                _ => {
                    let (left, comparison) = (sub(this), this.choices.word("< <= > >= = ~="));
                    let right = match this.choices.below(3) {
                        0 => sub(this),
                        1 => small(this).into(),
                        _ => "0".into(),
                    };
                    format!("({left} {comparison} {right} ifTrue: {} ifFalse: {})", sub(this), sub(this))
                }
            }
        })
    }
}
