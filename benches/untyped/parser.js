const isDigit = each => each >= 48 && each <= 57;
const isLetter = each => (each >= 97 && each <= 122) || (each >= 65 && each <= 90);

class Token {
    constructor(kind, text) { this.kind = kind; this.text = text; }
}

class Scanner {
    constructor(source) { this.source = source; this.position = 0; }
    peek() { return this.position < this.source.length ? this.source.charCodeAt(this.position) : 32; }
    take(kind, test) {
        const start = this.position;
        while (test(this.peek())) this.position += 1;
        return new Token(kind, this.source.slice(start, this.position));
    }
    tokens() {
        const tokens = [];
        while (this.position < this.source.length) {
            const next = this.peek();
            if (next === 32) this.position += 1;
            else if (isDigit(next)) tokens.push(this.take("number", isDigit));
            else if (isLetter(next)) tokens.push(this.take("name", isLetter));
            else { this.position += 1; tokens.push(new Token("sign", this.source.slice(this.position - 1, this.position))); }
        }
        tokens.push(new Token("end", ""));
        return tokens;
    }
}

class Literal {
    constructor(amount) { this.amount = amount; }
    valueIn(scope) { return this.amount; }
    writeOn(stream) { stream.push(String(this.amount)); }
}

class Name {
    constructor(text) { this.text = text; }
    valueIn(scope) { return scope.get(this.text); }
    writeOn(stream) { stream.push(this.text); }
}

class Operation {
    constructor(left, right) { this.left = left; this.right = right; }
    writeOn(stream) { stream.push("("); this.left.writeOn(stream); stream.push(this.sign()); this.right.writeOn(stream); stream.push(")"); }
}
class Sum extends Operation {
    sign() { return " + "; }
    valueIn(scope) { return (this.left.valueIn(scope) + this.right.valueIn(scope)) % 10007; }
}
class Difference extends Operation {
    sign() { return " - "; }
    valueIn(scope) { return (this.left.valueIn(scope) - this.right.valueIn(scope) + 10007) % 10007; }
}
class Product extends Operation {
    sign() { return " * "; }
    valueIn(scope) { return this.left.valueIn(scope) * this.right.valueIn(scope) % 10007; }
}

class Parser {
    constructor(source) { this.tokens = new Scanner(source).tokens(); this.position = 0; }
    next() { return this.tokens[this.position++]; }
    accept(sign) {
        const token = this.tokens[this.position];
        if (token.kind !== "sign" || token.text !== sign) return false;
        this.position += 1;
        return true;
    }
    sum() {
        let tree = this.product();
        while (true) {
            if (this.accept("+")) tree = new Sum(tree, this.product());
            else if (this.accept("-")) tree = new Difference(tree, this.product());
            else return tree;
        }
    }
    product() {
        let tree = this.atom();
        while (this.accept("*")) tree = new Product(tree, this.atom());
        return tree;
    }
    atom() {
        const token = this.next();
        if (token.kind === "number") return new Literal(parseInt(token.text, 10));
        if (token.kind === "name") return new Name(token.text);
        const inner = this.sum();
        if (!this.accept(")")) throw new Error("expected a closing parenthesis");
        return inner;
    }
}

const names = ["width", "height", "depth", "x", "y"];

function sample(depth, seed) {
    if (depth === 0) return seed % 3 === 0 ? names[seed % 5] : String(seed % 1000);
    const text = sample(depth - 1, (seed * 31 + 7) % 65521) + [" + ", " * ", " - "][seed % 3] + sample(depth - 1, (seed * 17 + 3) % 65521);
    return seed % 4 === 0 ? text : "(" + text + ")";
}

const scope = new Map(names.map(each => [each, 3]));
let text = sample(11, 1);
let total = 0;
for (let round = 1; round <= 300; round++) {
    const tree = new Parser(text).sum();
    for (let x = 1; x <= 10; x++) { scope.set("x", x + round); total += tree.valueIn(scope); }
    const stream = [];
    tree.writeOn(stream);
    text = stream.join("");
}
console.log(`${total} ${text.length}`);
