#include <avr/io.h>

static void put(const char *text) {
    for (; *text; text++) {
        while (!(UCSR0A & 32)) {}
        UDR0 = *text;
    }
}

int main(void) {
    UCSR0B = 8;
    put("Hello, world\n");
    __asm__ volatile("cli\n sleep");
    return 0;
}
