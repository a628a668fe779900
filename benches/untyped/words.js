const syllables = ["ka", "lo", "mi", "ne", "su", "tar", "vin", "or", "e", "pla", "ris", "um"];

class Author {
    constructor(seed) { this.seed = seed; }
    below(limit) { this.seed = this.seed * 16807 % 2147483647; return this.seed % limit | 0; }
    word() {
        let word = syllables[this.below(12)];
        for (let more = this.below(4); more > 0; more--) word += syllables[this.below(12)];
        return word;
    }
    line() { return Array.from({ length: 12 }, () => this.word()).join(" "); }
}

const tally = (counts, key) => counts.set(key, (counts.get(key) ?? 0) + 1);

function study(lines) {
    const counts = new Map(), pairs = new Map(), index = new Map();
    lines.forEach((line, number) => {
        const words = line.split(" ");
        words.forEach(word => {
            tally(counts, word);
            const key = word.toUpperCase();
            let places = index.get(key);
            if (places === undefined) index.set(key, places = []);
            places.push(number);
        });
        for (let i = 1; i < words.length; i++) tally(pairs, words[i - 1] + "-" + words[i]);
    });
    const anagrams = new Map();
    for (const word of counts.keys()) tally(anagrams, [...word].sort().join(""));
    const ranked = [...counts.keys()].sort((a, b) => counts.get(a) === counts.get(b) ? (a < b ? -1 : 1) : counts.get(b) - counts.get(a));
    const best = ranked[0];
    console.log(`${counts.size} ${pairs.size} ${anagrams.size} ${best} ${index.get(best.toUpperCase()).at(-1)}`);
}

for (let seed = 1; seed <= 6; seed++) {
    const author = new Author(seed);
    study(Array.from({ length: 10000 }, () => author.line()));
}
