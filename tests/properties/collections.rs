//! Lists, vectors, sets and dictionaries against plain vectors.

use fastrand::Rng;

#[derive(Default)]
struct Model {
    list: Vec<usize>,
    /// In the order of insertion.
    table: Vec<(usize, usize)>,
}

const OPERATIONS: &str = "add add addFirst addFirst insert put removeAt removeFirst removeLast reverse sort copy \
                          atPut atPut atPut atPut removeKey removeKey removeKey";

fn joined(items: impl Iterator<Item = usize>) -> String {
    items.map(|item| item.to_string()).collect::<Vec<_>>().join(",")
}

impl Model {
    fn step(&mut self, random: &mut Rng) -> crate::Case {
        let Model { list, table } = self;
        let (a, b) = (random.usize(..40), random.usize(..list.len().max(1)));
        let operation = match random.choice(OPERATIONS.split_whitespace().collect::<Vec<_>>()).unwrap() {
            _ if list.len() > 30 => "clear",
            _ if list.is_empty() => "add",
            operation => operation,
        };
        match (operation, table.iter().position(|entry| entry.0 == a)) {
            ("add", _) => list.push(a),
            ("addFirst", _) => list.insert(0, a),
            ("insert", _) => list.insert(b, a),
            ("put", _) => list[b] = a,
            ("removeAt", _) => _ = list.remove(b),
            ("removeFirst", _) => _ = list.remove(0),
            ("removeLast", _) => _ = list.pop(),
            ("reverse", _) => list.reverse(),
            ("sort", _) => list.sort_by_key(|item| item % 5),
            ("clear", _) => list.clear(),
            ("atPut", Some(entry)) => table[entry].1 = b,
            ("atPut", None) => table.push((a, b)),
            ("removeKey", Some(entry)) => _ = table.remove(entry),
            _ => {}
        }
        let items = joined(list.iter().copied());
        let (keys, values) = (joined(table.iter().map(|entry| entry.0)), joined(table.iter().map(|entry| entry.1)));
        let index = list.iter().position(|&item| item == a).map_or(-1, |index| index as i32);
        let value = table.iter().find(|entry| entry.0 == a).map_or(-1, |entry| entry.1 as i32);
        (format!("{operation} {a} {b}"), format!("{items} {items} {keys} {keys} {values} {index} {value}"))
    }
}

#[test]
fn contents_and_order_agree() {
    crate::check("collections.sysmel", |random| {
        let mut model = Model::default();
        (0..600).map(|_| model.step(random)).collect()
    });
}
