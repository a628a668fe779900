/* Made by Smelt for x86_64-unknown-linux-gnu. */

#include "smelt_program.h"

SMELT_MADE_FOR_SIZES(8, 4, 8, 8);
SMELT_MADE_FOR_ALIGNMENTS(8, 2, 4, 8, 4, 8);

typedef struct Port Port;
typedef struct Bank Bank;
typedef uint32_t raw_u32 SMELT_MAY_ALIAS;

struct SMELT_MAY_ALIAS Port {
    uint32_t status;
    uint32_t data;
};

struct SMELT_MAY_ALIAS Bank {
    uint32_t registers[4];
    volatile uint32_t data;
};

SMELT_API void locate(volatile raw_u32 *word, Bank *bank);
SMELT_API void acknowledge(volatile Port *port, Bank *bank);

/* An address that nothing uses reads nothing. */
void locate(volatile raw_u32 *word, Bank *bank) {
    (void)word;
    (void)bank;
}

/* A read whose value nothing uses is of that one register, and not of its neighbours. */
void acknowledge(volatile Port *port, Bank *bank) {
    (void)port->status;
    (void)(*(volatile uint32_t (*)[4])&bank->registers)[1];
    (void)bank->data;
}
