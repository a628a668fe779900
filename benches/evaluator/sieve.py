def count(limit: int) -> int:
    crossed = bytearray(limit)
    primes = 0
    for i in range(2, limit):
        if crossed[i] == 0:
            primes += 1
            for multiple in range(i * 2, limit, i):
                crossed[multiple] = 1
    return primes


print(count(5_000_000))
