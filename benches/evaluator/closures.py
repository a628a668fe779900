from functools import reduce


def main() -> None:
    numbers = list(range(2000))
    total = 0
    for factor in range(1, 1001):
        scaled = list(map(lambda each: each * factor, numbers))
        total += reduce(lambda partial, each: partial + each, list(filter(lambda each: each % 3 == 0, scaled)), 0)
    print(total)


main()
