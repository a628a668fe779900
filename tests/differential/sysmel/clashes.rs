//! Statements that use one place twice, with a change to it in between. Chance alone seldom writes those.

use super::Writer;
use super::types::{self, INT32, Type};

pub const RISKY: &str = "\
global risks mutable := 0i32.
neverInline function risky(x: Int32) => Int32 := { risks := risks + 1. risks % 2 = 0 ifTrue: error(\"risky\"). x }.
";

impl Writer<'_> {
    pub fn clash(&mut self) -> String {
        self.within(|this| {
            let (start, read, write) = this.named_place();
            let value = this.expression(INT32, 1);
            let middle = match this.choices.below(if this.has_exceptions { 5 } else { 3 }) {
                0 => format!("printLine(({read}) - {{ {write} {value}. {read} }})"),
                1 => format!("printLine(firstOf({read}, {{ {write} ({read}) + 1. void }}) * 3 + ({read}))"),
                // A constant, since an expression could replace the place's owner and leave the bound vast.
                2 if this.affords(8) => {
                    format!("{write} 3. 0i32 until: ({read}) do: {{:turn | {write} ({read}) - 1. print(turn)}}")
                }
                2 => format!("{write} {value}"),
                _ => {
                    // A handler that names a variable moves it to the heap.
                    let shown = if this.choices.one_in(4) { &read } else { "0" };
                    format!("{{:: Void | {write} risky({value})}} on: Error do: {{:e :: Void | print({shown})}}")
                }
            };
            format!("{{ {start}. {middle}. printLine({read}) }}")
        })
    }

    /// A declaration, then how to read an `Int32` that it leads to, and how to start writing that.
    fn named_place(&mut self) -> (String, String, String) {
        let fields = types::FIELDS.iter().filter(|it| it.2 == INT32).map(|it| (it.0, it.1));
        let mut owners: Vec<_> = [(INT32, ""), (Type::Vector, "")].into_iter().chain(fields).collect();
        owners.retain(|(owner, _)| self.types.contains(owner));
        let (owner, field) = self.choices.pick(&owners);
        let (value, name) = (self.expression(owner, 1), self.declare(owner, true));
        let start = format!("let {name} mutable => {} := {value}", owner.name());
        let place = match owner {
            INT32 => name,
            Type::Vector => format!("{name}[1]"),
            _ => return (start, format!("{name} {field}"), format!("{name} {field}:")),
        };
        let (alias, read, written) = match self.choices.below(6) {
            1 => (format!(":= {place} address"), &*place, "alias _"),
            // A closure that holds a ref may not outlive it, and a pointer of another type may not lead into the heap.
            2 if !self.context.is_stored => (format!("=> Int32 ref := {place}"), &*place, "alias"),
            3 if !self.is_managed() => {
                (format!(":= {place} address reinterpretCastTo: Int16 pointer"), "alias _ asInt32", &*place)
            }
            _ => return (start, place.clone(), format!("{place} :=")),
        };
        (format!("{start}. let alias {alias}"), read.into(), format!("{written} :="))
    }

    /// Leaves a new object with no holder but an older one, and looks at it after a collection.
    pub fn adoption(&mut self) -> String {
        // `new` would allocate twice, and so under stress make the child old.
        let child = format!(
            "{{ let child => Node := parent shallowCopy. child weight: {}. child }}",
            self.expression(INT32, 0)
        );
        let parent = self.expression(Type::Node, 1);
        let (store, path) = self.choices.pick(&[
            ("parent next: @", "next"),
            ("parent item: @", "item"),
            ("parent link node: @", "link node"),
            ("parent link: makeLink(@, nil)", "link node"),
            ("parent link: makeLink(parent, @)", "link item"),
            ("parent item: (@, 1)", "item first"),
        ]);
        let (before, after) = store.split_once('@').unwrap();
        format!(
            "{{ let parent => Node := {parent}. {before}{child}{after}. printLine(Node new printString). printLine(parent {path} weight) }}"
        )
    }
}
