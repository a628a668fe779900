def turns(a: float, b: float) -> int:
    x = 0.0
    y = 0.0
    for _ in range(100):
        if x * x + y * y > 4.0:
            break
        x, y = x * x - y * y + a, 2.0 * x * y + b
    return 1 if x > y else 0


def main() -> None:
    total = 0
    for row in range(400):
        for column in range(400):
            total += turns(column / 200 - 1.5, row / 200 - 1)
    print(total)


main()
