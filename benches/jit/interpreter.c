/* The twin of examples/jit/interpreter.sysmel. It takes the argument, and a file that `jit list` has written. */

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { PUSH, LOAD, STORE, ADD, SUBTRACT, MULTIPLY, DIVIDE, REMAINDER, LESS, EQUAL, FETCH, PUT,
       IF, ELSE, BEGIN, WHILE, REPEAT, CALL, RETURN };
enum { FRAME_SIZE = 16, MEMORY_SIZE = 1 << 20, STACK_SIZE = 1 << 20 };

typedef struct { uint8_t op; int64_t operand; } Instruction;
typedef struct { int64_t start, arity, variables; } Routine;
typedef struct { Instruction *code; Routine *routines; int64_t *memory, *stack_end; } Machine;

static int64_t *cell(int64_t *memory, int64_t address) {
    if ((uint64_t)address >= MEMORY_SIZE) abort();
    return memory + address;
}

static int64_t run(Machine *machine, Routine *routine, int64_t *frame) {
    if (frame + FRAME_SIZE > machine->stack_end) abort();
    for (int64_t slot = routine->arity; slot < routine->variables; slot++) frame[slot] = 0;
    Instruction *code = machine->code, *next = code + routine->start;
    int64_t *top = frame + routine->variables - 1;
    for (;;) {
        uint8_t op = next->op;
        int64_t operand = next->operand;
        next++;
        switch (op) {
        case PUSH: *++top = operand; break;
        case LOAD: *++top = frame[operand]; break;
        case STORE: frame[operand] = *top--; break;
        case ADD: top--; top[0] += top[1]; break;
        case SUBTRACT: top--; top[0] -= top[1]; break;
        case MULTIPLY: top--; top[0] *= top[1]; break;
        case DIVIDE: top--; top[0] /= top[1]; break;
        case REMAINDER: top--; top[0] %= top[1]; break;
        case LESS: top--; top[0] = top[0] < top[1]; break;
        case EQUAL: top--; top[0] = top[0] == top[1]; break;
        case FETCH: top[0] = *cell(machine->memory, top[0]); break;
        case PUT: top -= 2; *cell(machine->memory, top[2]) = top[1]; break;
        case IF: if (*top-- == 0) next = code + operand; break;
        case WHILE: if (*top-- == 0) next = code + operand; break;
        case ELSE: next = code + operand; break;
        case REPEAT: next = code + operand; break;
        case BEGIN: break;
        case CALL: {
            Routine *callee = machine->routines + operand;
            top += 1 - callee->arity;
            top[0] = run(machine, callee, top);
            break;
        }
        case RETURN: return top[0];
        }
    }
}

static int64_t read_number(FILE *file) {
    int64_t number;
    if (fscanf(file, "%" SCNd64, &number) != 1) abort();
    return number;
}

int main(int count, char **arguments) {
    FILE *file = count == 3 ? fopen(arguments[2], "r") : NULL;
    if (file == NULL) return 2;
    int64_t routines = read_number(file), instructions = read_number(file);
    int64_t *stack = calloc(STACK_SIZE, sizeof *stack);
    Machine machine = {calloc(instructions, sizeof(Instruction)), calloc(routines, sizeof(Routine)),
                       calloc(MEMORY_SIZE, sizeof(int64_t)), stack + STACK_SIZE};
    for (Routine *each = machine.routines; each < machine.routines + routines; each++) {
        each->start = read_number(file);
        each->arity = read_number(file);
        each->variables = read_number(file);
    }
    for (Instruction *each = machine.code; each < machine.code + instructions; each++) {
        each->op = (uint8_t)read_number(file);
        each->operand = read_number(file);
    }
    stack[0] = atoll(arguments[1]);
    printf("%" PRId64 "\n", run(&machine, machine.routines + routines - 1, stack));
    return 0;
}
