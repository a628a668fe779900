typedef struct {
    double x, y, z, vx, vy, vz, mass;
} Body;

static Body bodies[5];

static void attract(Body *a, Body *b, double dt) {
    double dx = a->x - b->x;
    double dy = a->y - b->y;
    double dz = a->z - b->z;
    double squared = dx * dx + dy * dy + dz * dz + 0.01;
    double pull = dt / (squared * sqrt(squared));
    a->vx -= dx * b->mass * pull;
    a->vy -= dy * b->mass * pull;
    a->vz -= dz * b->mass * pull;
    b->vx += dx * a->mass * pull;
    b->vy += dy * a->mass * pull;
    b->vz += dz * a->mass * pull;
}

static void advance(double dt) {
    for (int32_t i = 0; i < 5; i++) {
        for (int32_t j = i + 1; j < 5; j++) {
            attract(&bodies[i], &bodies[j], dt);
        }
    }
    for (int32_t i = 0; i < 5; i++) {
        Body *body = &bodies[i];
        body->x += dt * body->vx;
        body->y += dt * body->vy;
        body->z += dt * body->vz;
    }
}

static int64_t run(int32_t size) {
    for (int32_t i = 0; i < 5; i++) {
        bodies[i].x = i;
        bodies[i].y = i * i % 3;
        bodies[i].vz = 0.1 * i;
        bodies[i].mass = 1.0 + i;
    }
    for (int32_t step = 0; step < size; step++) {
        advance(0.001);
    }
    return (int64_t)(bodies[0].x * 1e6);
}
