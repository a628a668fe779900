class Vector3 {
    constructor(x, y, z) { this.x = x; this.y = y; this.z = z; }
    plus(other) { return new Vector3(this.x + other.x, this.y + other.y, this.z + other.z); }
    minus(other) { return new Vector3(this.x - other.x, this.y - other.y, this.z - other.z); }
    times(factor) { return new Vector3(this.x * factor, this.y * factor, this.z * factor); }
    dot(other) { return this.x * other.x + this.y * other.y + this.z * other.z; }
    length() { return Math.sqrt(this.dot(this)); }
}

const zero = new Vector3(0, 0, 0);

class Particle {
    constructor(position) { this.position = position; this.velocity = zero; this.force = zero; this.mass = 0.1; }
    push(more) { this.force = this.force.plus(more); }
    advance(step) {
        this.velocity = this.velocity.plus(this.force.times(step / this.mass));
        this.position = this.position.plus(this.velocity.times(step));
        this.force = zero;
    }
    energy() { return 0.5 * this.mass * this.velocity.dot(this.velocity) + 9.81 * this.mass * this.position.y; }
}
class Pin extends Particle {
    advance(step) { this.force = zero; }
}

class Spring {
    constructor(from, to, rest) { this.from = from; this.to = to; this.rest = rest; }
    apply() {
        const span = this.to.position.minus(this.from.position);
        const length = span.length();
        const pull = span.times(400 * (length - this.rest) / length);
        this.from.push(pull);
        this.to.push(pull.times(-1));
    }
}
class Weight {
    constructor(particles, gravity) { this.particles = particles; this.gravity = gravity; }
    apply() { this.particles.forEach(each => each.push(this.gravity.times(each.mass))); }
}
class Drag {
    constructor(particles) { this.particles = particles; }
    apply() { this.particles.forEach(each => each.push(each.velocity.times(-0.02 * each.velocity.length()))); }
}

const side = 16;
const particles = Array.from({ length: side * side }, (_, i) => new (i < side ? Pin : Particle)(new Vector3(i % side, 0, Math.floor(i / side))));
const forces = [];
const join = (i, j) => forces.push(new Spring(particles[i], particles[j], 1));
for (let i = 0; i < side * side; i++) {
    if (i % side > 0) join(i - 1, i);
    if (i >= side) join(i - side, i);
}
forces.push(new Weight(particles, new Vector3(0, -9.81, 0)), new Drag(particles));
for (let turn = 0; turn < 10000; turn++) {
    forces.forEach(each => each.apply());
    particles.forEach(each => each.advance(0.001));
}
console.log(String(Math.round(particles.reduce((sum, each) => sum + each.energy(), 0) * 1000)));
