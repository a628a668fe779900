/* Gives a freestanding program's hook the message of an uncaught error, which has no NUL at its end. */

#include "smelt.h"

SMELT_WEAK void smelt_abort(const char *position, const char *message, size_t length) {
    char text[128];
    if (length >= sizeof text) length = sizeof text - 1;
    text[length] = '\0';
    while (length--) text[length] = message[length];
    smelt_fail(position && *position ? position : NULL, text);
}
