typedef struct Ball {
    int32_t x, y, dx, dy;
    struct Ball *next;
} Ball;

static int32_t move(Ball *ball) {
    int32_t bounces = 0;
    ball->x += ball->dx;
    ball->y += ball->dy;
    if (ball->x < 0 || ball->x > 5000) {
        ball->dx = -ball->dx;
        bounces++;
    }
    if (ball->y < 0 || ball->y > 5000) {
        ball->dy = -ball->dy;
        bounces++;
    }
    return bounces;
}

static int64_t run(int32_t size) {
    Ball *first = NULL;
    for (int32_t i = 0; i < 1000; i++) {
        Ball *ball = malloc(sizeof(Ball));
        ball->x = i * 5;
        ball->y = i * 3;
        ball->dx = i % 7 + 1;
        ball->dy = i % 11 - 5;
        ball->next = first;
        first = ball;
    }
    int64_t total = 0;
    for (int32_t step = 0; step < size; step++) {
        for (Ball *ball = first; ball != NULL; ball = ball->next) {
            total += move(ball);
        }
    }
    return total;
}
