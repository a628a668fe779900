/* Made by Smelt from the Slang class PairMachine, for x86_64-unknown-linux-gnu. */

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

typedef intptr_t sqInt;
typedef uintptr_t usqInt;
typedef int64_t sqLong;
typedef uint64_t usqLong;
typedef intptr_t sqIntptr_t;
typedef uintptr_t usqIntptr_t;

#if !defined(EXPORT) && defined(_WIN32)
#define EXPORT(type) __declspec(dllexport) type
#elif !defined(EXPORT)
#define EXPORT(type) type
#endif

extern void *calloc(size_t, size_t);
extern void exit(int);
extern void free(void *);

#define Forwarded 2
#define HeapPairs 128
#define MostCalls 64
#define PushLocal 0
#define StoreLocal 4

#if defined(__GNUC__) && defined(__ELF__)
__attribute__((weak, visibility("hidden")))
#else
static inline
#endif
void error(const char *message) {
    fflush(stdout);
    fprintf(stderr, "error: %s\n", message);
    exit(1);
}

#if !defined(NeverInline) && defined(__GNUC__)
#define NeverInline __attribute__((noinline))
#elif !defined(NeverInline)
#define NeverInline
#endif

#if defined(__GNUC__) && !defined(SMELT_NO_THREADING)
#define SMELT_JUMP_TABLE(table, ...) __extension__ static void *const table[] = {__VA_ARGS__}
#define SMELT_TARGET(label) label: (void)0
#define SMELT_NEXT(table, key, goes_on) \
    __extension__({ if ((goes_on) && (uintmax_t)(key) < sizeof table / sizeof *table) goto *table[key]; })
#else
#define SMELT_JUMP_TABLE(table, ...) (void)0
#define SMELT_TARGET(label) (void)0
#define SMELT_NEXT(table, key, goes_on) (void)0
#endif

typedef struct _Pair Pair;

struct _Pair {
    sqInt head;
    sqInt tail;
};

static NeverInline void collect(void);
static sqInt isFull(void);
static sqInt isPair(sqInt value);
static void openSpace(void);
static Pair *pairAt(sqInt value);
static sqInt survivor(sqInt value);
static sqInt main_1(void);
static void interpret(void);
static void print(sqInt value);

static Pair *space;
static Pair *nextFree;
static sqInt collections;

static const unsigned char program[] = {
    9, 9, 8, 8, 20, 41, 22, 8, 0, 4, 8, 20, 5, 0, 8, 40,
    20, 41, 20, 60, 10, 4, 1, 8, 1, 11, 5, 1, 8, 0, 14, 19,
    13, 0, 22, 8, 15, 20, 76, 22, 23, 0, 8, 1, 13, 19, 49, 9,
    21, 0, 0, 12, 0, 8, 1, 11, 20, 41, 15, 21, 0, 9, 14, 19,
    68, 8, 0, 21, 0, 16, 0, 17, 20, 60, 10, 21, 0, 8, 2, 13,
    19, 85, 0, 18, 98, 0, 8, 1, 11, 20, 76, 0, 8, 2, 11, 20,
    76, 10, 21
};

static sqInt stack[MostCalls * 8];
static void *calls[MostCalls * 2];
static sqInt depth;
static const unsigned char *instructionPointer;
static sqInt *stackPointer;
static sqInt *framePointer;
static sqInt currentBytecode;
static sqInt isRunning;

static NeverInline void collect(void) {
    Pair *old = space;
    openSpace();
    ptrdiff_t limit = stackPointer - stack;
    for (sqInt i = 0; i < limit; i++) {
        sqInt value = stack[i];
        stack[i] = survivor(value);
    }
    Pair *scan = space;
    while (scan < nextFree) {
        sqInt value = scan->head;
        scan->head = survivor(value);
        sqInt value_1 = scan->tail;
        scan->tail = survivor(value_1);
        scan++;
    }
    free(old);
    collections++;
    if (isFull()) error("out of memory");
}

static sqInt isFull(void) {
    return nextFree == space + HeapPairs;
}

static sqInt isPair(sqInt value) {
    return value && (value & 7) != 1;
}

static void openSpace(void) {
    nextFree = calloc(HeapPairs, sizeof(Pair));
    space = nextFree;
    if (!space) error("out of memory");
}

static Pair *pairAt(sqInt value) {
    if (!isPair(value)) error("not a pair");
    return (Pair *)value;
}

/* The same value in the new space. The first to ask copies it there. */
static sqInt survivor(sqInt value) {
    if (!isPair(value)) return value;
    Pair *pair = pairAt(value);
    if (pair->tail != Forwarded) {
        Pair *t = nextFree;
        t->head = pair->head;
        t->tail = pair->tail;
        pair->head = (sqInt)nextFree;
        pair->tail = Forwarded;
        nextFree++;
    }
    return pair->head;
}

static sqInt main_1(void) {
    openSpace();
    instructionPointer = program;
    framePointer = stack;
    stackPointer = framePointer;
    interpret();
    printf("%d collections\n", (int)collections);
    free(space);
    return 0;
}

static void interpret(void) {
    const unsigned char *local_instructionPointer = instructionPointer;
    sqInt *local_stackPointer = stackPointer;
    sqInt *local_framePointer = framePointer;
    sqInt local_currentBytecode = currentBytecode;
    sqInt local_isRunning = isRunning;
    local_isRunning = 1;
    local_instructionPointer++;
    local_currentBytecode = (sqInt)local_instructionPointer[-1];
    SMELT_JUMP_TABLE(bytecode,
        &&bytecode_0, &&bytecode_1, &&bytecode_2, &&bytecode_3, &&bytecode_4, &&bytecode_5,
        &&bytecode_6, &&bytecode_7, &&bytecode_8, &&bytecode_9, &&bytecode_10, &&bytecode_11,
        &&bytecode_12, &&bytecode_13, &&bytecode_14, &&bytecode_15, &&bytecode_16, &&bytecode_17,
        &&bytecode_18, &&bytecode_19, &&bytecode_20, &&bytecode_21, &&bytecode_22, &&bytecode_23,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24,
        &&bytecode_24, &&bytecode_24, &&bytecode_24, &&bytecode_24);
    while (local_isRunning) {
        switch (local_currentBytecode) {
        case 0:
            SMELT_TARGET(bytecode_0);
            local_stackPointer[0] = local_framePointer[(sqInt)0 - PushLocal];
            local_stackPointer++;
            local_instructionPointer++;
            local_currentBytecode = (sqInt)local_instructionPointer[-1];
            SMELT_NEXT(bytecode, local_currentBytecode, local_isRunning);
            break;
        case 1:
            SMELT_TARGET(bytecode_1);
            local_stackPointer[0] = local_framePointer[(sqInt)1 - PushLocal];
            local_stackPointer++;
            local_instructionPointer++;
            local_currentBytecode = (sqInt)local_instructionPointer[-1];
            SMELT_NEXT(bytecode, local_currentBytecode, local_isRunning);
            break;
        case 2:
            SMELT_TARGET(bytecode_2);
            local_stackPointer[0] = local_framePointer[(sqInt)2 - PushLocal];
            local_stackPointer++;
            local_instructionPointer++;
            local_currentBytecode = (sqInt)local_instructionPointer[-1];
            SMELT_NEXT(bytecode, local_currentBytecode, local_isRunning);
            break;
        case 3:
            SMELT_TARGET(bytecode_3);
            local_stackPointer[0] = local_framePointer[(sqInt)3 - PushLocal];
            local_stackPointer++;
            local_instructionPointer++;
            local_currentBytecode = (sqInt)local_instructionPointer[-1];
            SMELT_NEXT(bytecode, local_currentBytecode, local_isRunning);
            break;
        case 4:
            SMELT_TARGET(bytecode_4);
            local_stackPointer--;
            local_framePointer[(sqInt)4 - StoreLocal] = local_stackPointer[0];
            local_instructionPointer++;
            local_currentBytecode = (sqInt)local_instructionPointer[-1];
            SMELT_NEXT(bytecode, local_currentBytecode, local_isRunning);
            break;
        case 5:
            SMELT_TARGET(bytecode_5);
            local_stackPointer--;
            local_framePointer[(sqInt)5 - StoreLocal] = local_stackPointer[0];
            local_instructionPointer++;
            local_currentBytecode = (sqInt)local_instructionPointer[-1];
            SMELT_NEXT(bytecode, local_currentBytecode, local_isRunning);
            break;
        case 6:
            SMELT_TARGET(bytecode_6);
            local_stackPointer--;
            local_framePointer[(sqInt)6 - StoreLocal] = local_stackPointer[0];
            local_instructionPointer++;
            local_currentBytecode = (sqInt)local_instructionPointer[-1];
            SMELT_NEXT(bytecode, local_currentBytecode, local_isRunning);
            break;
        case 7:
            SMELT_TARGET(bytecode_7);
            local_stackPointer--;
            local_framePointer[(sqInt)7 - StoreLocal] = local_stackPointer[0];
            local_instructionPointer++;
            local_currentBytecode = (sqInt)local_instructionPointer[-1];
            SMELT_NEXT(bytecode, local_currentBytecode, local_isRunning);
            break;
        case 8:
            SMELT_TARGET(bytecode_8);
            local_instructionPointer++;
            local_stackPointer[0] = (sqInt)(((usqInt)(sqInt)local_instructionPointer[-1] << 3) | 1);
            local_stackPointer++;
            local_instructionPointer++;
            local_currentBytecode = (sqInt)local_instructionPointer[-1];
            SMELT_NEXT(bytecode, local_currentBytecode, local_isRunning);
            break;
        case 9:
            SMELT_TARGET(bytecode_9);
            local_stackPointer[0] = 0;
            local_stackPointer++;
            local_instructionPointer++;
            local_currentBytecode = (sqInt)local_instructionPointer[-1];
            SMELT_NEXT(bytecode, local_currentBytecode, local_isRunning);
            break;
        case 10: {
            SMELT_TARGET(bytecode_10);
            local_stackPointer--;
            sqInt value = local_stackPointer[0];
            if ((value & 7) != 1) error("not an integer");
            sqInt right = value >> 3;
            local_stackPointer--;
            sqInt value_1 = local_stackPointer[0];
            if ((value_1 & 7) != 1) error("not an integer");
            sqInt left = value_1 >> 3;
            local_stackPointer[0] = (sqInt)(((usqInt)(left + right) << 3) | 1);
            local_stackPointer++;
            local_instructionPointer++;
            local_currentBytecode = (sqInt)local_instructionPointer[-1];
            SMELT_NEXT(bytecode, local_currentBytecode, local_isRunning);
            break;
        }
        case 11: {
            SMELT_TARGET(bytecode_11);
            local_stackPointer--;
            sqInt value = local_stackPointer[0];
            if ((value & 7) != 1) error("not an integer");
            sqInt right = value >> 3;
            local_stackPointer--;
            sqInt value_2 = local_stackPointer[0];
            if ((value_2 & 7) != 1) error("not an integer");
            sqInt left = value_2 >> 3;
            local_stackPointer[0] = (sqInt)(((usqInt)(left - right) << 3) | 1);
            local_stackPointer++;
            local_instructionPointer++;
            local_currentBytecode = (sqInt)local_instructionPointer[-1];
            SMELT_NEXT(bytecode, local_currentBytecode, local_isRunning);
            break;
        }
        case 12: {
            SMELT_TARGET(bytecode_12);
            local_stackPointer--;
            sqInt value = local_stackPointer[0];
            if ((value & 7) != 1) error("not an integer");
            sqInt right = value >> 3;
            local_stackPointer--;
            sqInt value_3 = local_stackPointer[0];
            if ((value_3 & 7) != 1) error("not an integer");
            sqInt left = value_3 >> 3;
            local_stackPointer[0] = (sqInt)(((usqInt)(left * right) << 3) | 1);
            local_stackPointer++;
            local_instructionPointer++;
            local_currentBytecode = (sqInt)local_instructionPointer[-1];
            SMELT_NEXT(bytecode, local_currentBytecode, local_isRunning);
            break;
        }
        case 13: {
            SMELT_TARGET(bytecode_13);
            local_stackPointer--;
            sqInt value = local_stackPointer[0];
            if ((value & 7) != 1) error("not an integer");
            sqInt right = value >> 3;
            local_stackPointer--;
            sqInt value_4 = local_stackPointer[0];
            if ((value_4 & 7) != 1) error("not an integer");
            sqInt left = value_4 >> 3;
            local_stackPointer[0] = (sqInt)(((usqInt)(sqInt)(left < right) << 3) | 1);
            local_stackPointer++;
            local_instructionPointer++;
            local_currentBytecode = (sqInt)local_instructionPointer[-1];
            SMELT_NEXT(bytecode, local_currentBytecode, local_isRunning);
            break;
        }
        case 14: {
            SMELT_TARGET(bytecode_14);
            local_stackPointer--;
            sqInt t = local_stackPointer[0];
            local_stackPointer--;
            local_stackPointer[0] = (sqInt)(((usqInt)(sqInt)(t == local_stackPointer[0]) << 3) | 1);
            local_stackPointer++;
            local_instructionPointer++;
            local_currentBytecode = (sqInt)local_instructionPointer[-1];
            SMELT_NEXT(bytecode, local_currentBytecode, local_isRunning);
            break;
        }
        case 15: {
            SMELT_TARGET(bytecode_15);
            if (isFull()) {
                stackPointer = local_stackPointer;
                collect();
                local_stackPointer = stackPointer;
            }
            nextFree++;
            Pair *pair = nextFree - 1;
            local_stackPointer--;
            pair->tail = local_stackPointer[0];
            local_stackPointer--;
            pair->head = local_stackPointer[0];
            local_stackPointer[0] = (sqInt)pair;
            local_stackPointer++;
            local_instructionPointer++;
            local_currentBytecode = (sqInt)local_instructionPointer[-1];
            SMELT_NEXT(bytecode, local_currentBytecode, local_isRunning);
            break;
        }
        case 16: {
            SMELT_TARGET(bytecode_16);
            local_stackPointer--;
            sqInt value = pairAt(local_stackPointer[0])->head;
            local_stackPointer[0] = value;
            local_stackPointer++;
            local_instructionPointer++;
            local_currentBytecode = (sqInt)local_instructionPointer[-1];
            SMELT_NEXT(bytecode, local_currentBytecode, local_isRunning);
            break;
        }
        case 17: {
            SMELT_TARGET(bytecode_17);
            local_stackPointer--;
            sqInt value = pairAt(local_stackPointer[0])->tail;
            local_stackPointer[0] = value;
            local_stackPointer++;
            local_instructionPointer++;
            local_currentBytecode = (sqInt)local_instructionPointer[-1];
            SMELT_NEXT(bytecode, local_currentBytecode, local_isRunning);
            break;
        }
        case 18:
            SMELT_TARGET(bytecode_18);
        again:
            local_instructionPointer++;
            local_instructionPointer = program + (sqInt)local_instructionPointer[-1];
            local_instructionPointer++;
            local_currentBytecode = (sqInt)local_instructionPointer[-1];
            SMELT_NEXT(bytecode, local_currentBytecode, local_isRunning);
            break;
        case 19: {
            SMELT_TARGET(bytecode_19);
            local_stackPointer--;
            sqInt value = local_stackPointer[0];
            if ((value & 7) != 1) error("not an integer");
            if (value >> 3 == 0) goto again;
            local_instructionPointer++;
            local_instructionPointer++;
            local_currentBytecode = (sqInt)local_instructionPointer[-1];
            SMELT_NEXT(bytecode, local_currentBytecode, local_isRunning);
            break;
        }
        case 20:
            SMELT_TARGET(bytecode_20);
            if (depth == MostCalls) error("too many calls");
            calls[depth * 2] = (void *)(local_instructionPointer + 1);
            calls[depth * 2 + 1] = local_framePointer;
            depth++;
            local_framePointer = local_stackPointer - 1;
            goto again;
        case 21:
            SMELT_TARGET(bytecode_21);
            local_stackPointer--;
            local_framePointer[0] = local_stackPointer[0];
            local_stackPointer = local_framePointer + 1;
            depth--;
            local_instructionPointer = calls[depth * 2];
            local_framePointer = calls[depth * 2 + 1];
            local_instructionPointer++;
            local_currentBytecode = (sqInt)local_instructionPointer[-1];
            SMELT_NEXT(bytecode, local_currentBytecode, local_isRunning);
            break;
        case 22:
            SMELT_TARGET(bytecode_22);
            local_stackPointer--;
            print(local_stackPointer[0]);
            puts("");
            local_instructionPointer++;
            local_currentBytecode = (sqInt)local_instructionPointer[-1];
            SMELT_NEXT(bytecode, local_currentBytecode, local_isRunning);
            break;
        case 23:
            SMELT_TARGET(bytecode_23);
            local_isRunning = 0;
            SMELT_NEXT(bytecode, local_currentBytecode, local_isRunning);
            break;
        case 24:
        case 25:
        case 26:
        case 27:
        case 28:
        case 29:
        case 30:
        case 31:
        case 32:
        case 33:
        case 34:
        case 35:
        case 36:
        case 37:
        case 38:
        case 39:
        case 40:
        case 41:
        case 42:
        case 43:
        case 44:
        case 45:
        case 46:
        case 47:
        case 48:
        case 49:
        case 50:
        case 51:
        case 52:
        case 53:
        case 54:
        case 55:
        case 56:
        case 57:
        case 58:
        case 59:
        case 60:
        case 61:
        case 62:
        case 63:
        case 64:
        case 65:
        case 66:
        case 67:
        case 68:
        case 69:
        case 70:
        case 71:
        case 72:
        case 73:
        case 74:
        case 75:
        case 76:
        case 77:
        case 78:
        case 79:
        case 80:
        case 81:
        case 82:
        case 83:
        case 84:
        case 85:
        case 86:
        case 87:
        case 88:
        case 89:
        case 90:
        case 91:
        case 92:
        case 93:
        case 94:
        case 95:
        case 96:
        case 97:
        case 98:
        case 99:
        case 100:
        case 101:
        case 102:
        case 103:
        case 104:
        case 105:
        case 106:
        case 107:
        case 108:
        case 109:
        case 110:
        case 111:
        case 112:
        case 113:
        case 114:
        case 115:
        case 116:
        case 117:
        case 118:
        case 119:
        case 120:
        case 121:
        case 122:
        case 123:
        case 124:
        case 125:
        case 126:
        case 127:
        case 128:
        case 129:
        case 130:
        case 131:
        case 132:
        case 133:
        case 134:
        case 135:
        case 136:
        case 137:
        case 138:
        case 139:
        case 140:
        case 141:
        case 142:
        case 143:
        case 144:
        case 145:
        case 146:
        case 147:
        case 148:
        case 149:
        case 150:
        case 151:
        case 152:
        case 153:
        case 154:
        case 155:
        case 156:
        case 157:
        case 158:
        case 159:
        case 160:
        case 161:
        case 162:
        case 163:
        case 164:
        case 165:
        case 166:
        case 167:
        case 168:
        case 169:
        case 170:
        case 171:
        case 172:
        case 173:
        case 174:
        case 175:
        case 176:
        case 177:
        case 178:
        case 179:
        case 180:
        case 181:
        case 182:
        case 183:
        case 184:
        case 185:
        case 186:
        case 187:
        case 188:
        case 189:
        case 190:
        case 191:
        case 192:
        case 193:
        case 194:
        case 195:
        case 196:
        case 197:
        case 198:
        case 199:
        case 200:
        case 201:
        case 202:
        case 203:
        case 204:
        case 205:
        case 206:
        case 207:
        case 208:
        case 209:
        case 210:
        case 211:
        case 212:
        case 213:
        case 214:
        case 215:
        case 216:
        case 217:
        case 218:
        case 219:
        case 220:
        case 221:
        case 222:
        case 223:
        case 224:
        case 225:
        case 226:
        case 227:
        case 228:
        case 229:
        case 230:
        case 231:
        case 232:
        case 233:
        case 234:
        case 235:
        case 236:
        case 237:
        case 238:
        case 239:
        case 240:
        case 241:
        case 242:
        case 243:
        case 244:
        case 245:
        case 246:
        case 247:
        case 248:
        case 249:
        case 250:
        case 251:
        case 252:
        case 253:
        case 254:
        case 255:
            SMELT_TARGET(bytecode_24);
            error("unknown bytecode");
            SMELT_NEXT(bytecode, local_currentBytecode, local_isRunning);
            break;
        default:
            error("dispatch on a value outside the table");
            break;
        }
    }
    instructionPointer = local_instructionPointer;
    stackPointer = local_stackPointer;
    framePointer = local_framePointer;
    currentBytecode = local_currentBytecode;
    isRunning = local_isRunning;
}

static void print(sqInt value) {
    if (!value) {
        printf("()");
        return;
    }
    if ((value & 7) == 1) {
        printf("%lld", (long long)(value >> 3));
        return;
    }
    sqInt rest = value;
    while (isPair(rest)) {
        putchar(rest == value ? '(' : ' ');
        print(pairAt(rest)->head);
        rest = pairAt(rest)->tail;
    }
    putchar(')');
}

int main(void) {
    return main_1();
}
