def main() -> None:
    counts: dict[str, int] = {}
    seed = 1
    for _ in range(500_000):
        seed = seed * 16807 % 2147483647
        key = "key" + str(seed % 5000)
        counts[key] = counts.get(key, 0) + 1
    print(len(counts), counts["key42"])


main()
