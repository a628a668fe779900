class Packet {
    constructor(payload) { this.link = null; this.kind = null; this.sender = null; this.payload = payload; }
}

class Task {
    constructor() {
        this.scheduler = null; this.priority = 0; this.nextReady = null; this.isReady = false;
        this.head = null; this.tail = null;
    }
    receive(packet) {
        packet.link = null;
        if (this.tail === null) this.head = packet; else this.tail.link = packet;
        this.tail = packet;
        if (!this.isReady) this.scheduler.wake(this);
    }
    takePacket() {
        const packet = this.head;
        this.head = packet.link;
        if (this.head === null) this.tail = null;
        return packet;
    }
    hasWork() { return this.head !== null; }
    send(packet, task) { packet.sender = this; task.receive(packet); }
}

class Producer extends Task {
    constructor(router, seed) { super(); this.router = router; this.seed = seed; }
    handle(packet) {
        this.seed = (this.seed * 1103 + 12345) % 65536;
        packet.kind = this.seed % 3 === 0 ? "read" : "write";
        for (let i = 0; i <= 3; i++) packet.payload[i] = (this.seed + i) % 26;
        this.send(packet, this.router);
    }
}

class Router extends Task {
    constructor(devices) { super(); this.devices = devices; this.turn = 0; }
    handle(packet) {
        this.turn += 1;
        this.devices[this.turn % this.devices.length].receive(packet);
    }
}

class Device extends Task {
    constructor(logger, stored) { super(); this.logger = logger; this.stored = stored; }
    handle(packet) {
        if (packet.kind === "write") packet.payload.forEach(each => { this.stored = (this.stored + each) % 1009; });
        else packet.payload[0] = this.stored;
        this.logger.receive(packet);
    }
}

class Logger extends Task {
    constructor() { super(); this.checksum = 0; }
    handle(packet) {
        this.checksum = (this.checksum * 31 + packet.payload[0]) % 1000003;
        packet.sender.receive(packet);
    }
}

class Scheduler {
    constructor() { this.ready = null; }
    adopt(task, priority) { task.scheduler = this; task.priority = priority; return task; }
    wake(task) {
        task.isReady = true;
        if (this.ready === null || task.priority > this.ready.priority) { task.nextReady = this.ready; this.ready = task; return; }
        let before = this.ready;
        while (before.nextReady !== null && before.nextReady.priority >= task.priority) before = before.nextReady;
        task.nextReady = before.nextReady;
        before.nextReady = task;
    }
    run(turns) {
        for (let turn = 0; turn < turns; turn++) {
            const task = this.ready;
            this.ready = task.nextReady;
            task.isReady = false;
            task.handle(task.takePacket());
            if (task.hasWork() && !task.isReady) this.wake(task);
        }
    }
}

const scheduler = new Scheduler();
const logger = scheduler.adopt(new Logger(), 1);
const devices = [0, 1, 2].map(i => scheduler.adopt(new Device(logger, i), 2 + i % 2));
const router = scheduler.adopt(new Router(devices), 2);
for (let i = 1; i <= 4; i++) {
    const producer = scheduler.adopt(new Producer(router, i), i % 3 + 1);
    for (let n = 0; n < 3; n++) producer.receive(new Packet([0, 0, 0, 0]));
}
scheduler.run(20000000);
console.log(String(logger.checksum));
