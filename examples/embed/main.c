#include "words.h"

#include <stdio.h>

static void show(uintptr_t index, const char *word) {
    unsigned count = words_count(index, word);
    if (words_error()) {
        printf("%s\n", words_error());
    } else {
        printf("%s: %u\n", word, count);
    }
}

int main(void) {
    words_start();
    uintptr_t index = words_new();
    words_add(index, "The cat saw the dog, and the dog saw the cat.");
    show(index, "the");
    show(index, "bird");
    Summary summary = words_summary(index);
    printf("%u words, %u distinct\n", (unsigned)summary.total, (unsigned)summary.distinct);
    words_release(index);
    words_stop();
    return 0;
}
