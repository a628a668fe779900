class Edge {
    constructor(target, weight) { this.target = target; this.weight = weight; }
}
class Vertex {
    constructor() { this.edges = []; this.distance = null; }
}

class Heap {
    constructor(precedes) { this.precedes = precedes; this.items = []; }
    isEmpty() { return this.items.length === 0; }
    add(item) {
        let index = this.items.length;
        this.items.push(item);
        while (index > 0 && this.precedes(item, this.items[(index - 1) >> 1])) {
            this.items[index] = this.items[(index - 1) >> 1];
            index = (index - 1) >> 1;
        }
        this.items[index] = item;
    }
    removeFirst() {
        const first = this.items[0];
        const last = this.items.pop();
        if (this.items.length > 0) this.sink(last, 0);
        return first;
    }
    sink(item, index) {
        const left = index * 2 + 1;
        if (left >= this.items.length) { this.items[index] = item; return; }
        const child = left + 1 < this.items.length && this.precedes(this.items[left + 1], this.items[left]) ? left + 1 : left;
        if (!this.precedes(this.items[child], item)) { this.items[index] = item; return; }
        this.items[index] = this.items[child];
        this.sink(item, child);
    }
}

class Graph {
    constructor(count) {
        this.seed = 42;
        this.vertices = Array.from({ length: count }, () => new Vertex());
        this.vertices.forEach(each => {
            for (let n = 0; n < 4; n++) each.edges.push(new Edge(this.vertices[this.below(count)], this.below(100) + 1));
        });
    }
    below(limit) { this.seed = this.seed * 16807 % 2147483647; return this.seed % limit | 0; }
    totalDistanceFrom(start) {
        this.vertices.forEach(each => { each.distance = null; });
        const heap = new Heap((a, b) => a.key < b.key);
        heap.add({ key: 0, value: start });
        while (!heap.isEmpty()) {
            const nearest = heap.removeFirst();
            if (nearest.value.distance === null) {
                nearest.value.distance = nearest.key;
                nearest.value.edges.forEach(edge => {
                    if (edge.target.distance === null) heap.add({ key: nearest.key + edge.weight, value: edge.target });
                });
            }
        }
        return this.vertices.filter(each => each.distance !== null).reduce((sum, each) => sum + each.distance, 0);
    }
    reachedFrom(start, limit) {
        const seen = new Set([start]);
        const pending = [start];
        while (pending.length > 0) pending.pop().edges.forEach(edge => {
            if (edge.weight < limit && !seen.has(edge.target)) { seen.add(edge.target); pending.push(edge.target); }
        });
        return seen.size;
    }
}

const graph = new Graph(10000);
const starts = graph.vertices.slice(0, 80);
console.log(String(starts.reduce((sum, each) => sum + graph.totalDistanceFrom(each), 0)));
console.log(String(starts.reduce((sum, each) => sum + graph.reachedFrom(each, 70), 0)));
