const range = (low, high) => Array.from({ length: high - low + 1 }, (_, i) => low + i);

class Variable {
    constructor(solver, values) { this.solver = solver; this.values = values; this.watchers = []; }
    isFixed() { return this.values.length === 1; }
    least() { return this.values[0]; }
    most() { return this.values[this.values.length - 1]; }
    keep(test) {
        if (this.values.every(test)) return true;
        this.solver.remember(this);
        this.values = this.values.filter(test);
        this.watchers.forEach(each => this.solver.schedule(each));
        return this.values.length > 0;
    }
}

class Constraint {
    constructor() { this.isQueued = false; }
}

class Differ extends Constraint {
    constructor(left, right, offset) { super(); this.left = left; this.right = right; this.offset = offset; }
    variables() { return [this.left, this.right]; }
    propagate() {
        if (this.left.isFixed() && !this.right.keep(each => each !== this.left.least() + this.offset)) return false;
        return !this.right.isFixed() || this.left.keep(each => each + this.offset !== this.right.least());
    }
}

class Sum extends Constraint {
    constructor(terms, total) { super(); this.terms = terms; this.total = total; }
    variables() { return this.terms; }
    propagate() {
        const low = this.terms.reduce((sum, each) => sum + each.least(), 0);
        const high = this.terms.reduce((sum, each) => sum + each.most(), 0);
        return this.terms.every(term => {
            const floor = this.total - high + term.most();
            const ceiling = this.total - low + term.least();
            return term.keep(each => each >= floor && each <= ceiling);
        });
    }
}

class Solver {
    constructor() { this.variables = []; this.queue = []; this.trail = []; }
    variable(low, high) {
        this.variables.push(new Variable(this, range(low, high)));
        return this.variables[this.variables.length - 1];
    }
    add(constraint) { constraint.variables().forEach(each => each.watchers.push(constraint)); this.schedule(constraint); }
    differ(left, right, offset) { this.add(new Differ(left, right, offset)); }
    remember(variable) { this.trail.push({ key: variable, value: variable.values }); }
    schedule(constraint) { if (!constraint.isQueued) { constraint.isQueued = true; this.queue.push(constraint); } }
    settle() {
        let holds = true;
        while (this.queue.length > 0) {
            const constraint = this.queue.pop();
            constraint.isQueued = false;
            holds = holds && constraint.propagate();
        }
        return holds;
    }
    countSolutions() {
        if (!this.settle()) return 0;
        const open = this.variables.find(each => !each.isFixed());
        if (open === undefined) return 1;
        return open.values.reduce((count, value) => {
            const mark = this.trail.length;
            open.keep(each => each === value);
            const found = this.countSolutions();
            while (this.trail.length > mark) { const saved = this.trail.pop(); saved.key.values = saved.value; }
            return count + found;
        }, 0);
    }
}

function queens(count) {
    const solver = new Solver();
    const rows = range(0, count - 1).map(() => solver.variable(1, count));
    for (let i = 0; i < count; i++) for (let j = 0; j < i; j++) [0, i - j, j - i].forEach(offset => solver.differ(rows[i], rows[j], offset));
    return solver.countSolutions();
}

function magicSquares(corner) {
    const solver = new Solver();
    const cells = range(0, 15).map(i => i === 0 ? solver.variable(corner, corner) : solver.variable(1, 16));
    for (let i = 0; i < 16; i++) for (let j = 0; j < i; j++) solver.differ(cells[i], cells[j], 0);
    const line = (start, step) => solver.add(new Sum(range(0, 3).map(i => cells[start + i * step]), 34));
    for (let i = 0; i < 4; i++) { line(i * 4, 1); line(i, 4); }
    line(0, 5);
    line(3, 3);
    return solver.countSolutions();
}

console.log(`${queens(10)} ${magicSquares(1)} ${magicSquares(7)}`);
