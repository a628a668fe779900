/* Compiles a `Code` while the program runs, by asking Smelt: the one that runs the program, or a process of its own.
 *
 * It shows the compiler a lifted closure and those that it leads to, maps the machine code that comes back, and makes
 * that the closure's code. Smelt's staging/wire.rs describes the messages.
 *
 * Invariant: the code lives exactly as long as its closure, which holds every object whose address is in the code.
 * Those objects are old, so they never move. No page is ever writable and executable at once. */

#ifndef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE 1
#endif
#define _DARWIN_C_SOURCE 1

#include "smelt_gc.h"

#if defined(__unix__) || defined(__APPLE__)

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef MSG_NOSIGNAL
#define MSG_NOSIGNAL 0
#endif

enum { INTRODUCE, COMPILE, PLACE, RELEASE };
enum { FAILED, DONE, ROOM, LIBRARY, PLACED };

/* Set in an object's shape while it is on the list of those to show. */
#define SHOWN 0x80000000u
/* What a loaded shared object counts for, towards the next major collection. */
#define LIBRARY_WEIGHT ((size_t)1 << 18)
#define LONGEST_REPLY ((uint64_t)1 << 31)

/* What the program says of itself. The addresses that its stencils need follow. */
typedef struct {
    size_t code_offset;
    size_t address_count;
    size_t size;
    const void *stencils;
} Staged;

/* gdb's interface for generated code: it reads these two records, and stops in the function below. */
typedef struct DebugEntry {
    struct DebugEntry *next;
    struct DebugEntry *previous;
    const char *file;
    uint64_t size;
} DebugEntry;

typedef struct {
    uint32_t version;
    uint32_t action;
    DebugEntry *changed;
    DebugEntry *first;
} SmeltDebugList;

/* The code of one closure: mapped memory or a shared object. The debugger's file follows. */
typedef struct Unit {
    struct Unit *next;
    SmeltValue *closure;
    void *memory;
    size_t size;
    void *library;
    DebugEntry debug;
} Unit;

typedef struct {
    /* The process that has been introduced to a compiler, or 0. A forked child needs one of its own. */
    pid_t client;
    /* 0 if there is no such process. */
    pid_t compiler;
    int socket;
    /* The request, and then its reply, of which `taken` bytes have been read. */
    SmeltList message;
    size_t taken;
    Unit *units;
    char problem[2048];
} Maker;

/* Takes a request, and answers a reply that lasts until the next. Each starts with its length. */
typedef const unsigned char *SmeltCodeServer(const unsigned char *request);

SMELT_API char **environ;
SMELT_API SmeltDebugList __jit_debug_descriptor;
SMELT_API void __jit_debug_register_code(void);
SMELT_API SmeltCodeServer *smelt_code_server;

SMELT_WEAK SmeltDebugList __jit_debug_descriptor = {1, 0, NULL, NULL};
/* Set if the program runs in the compiler's own process. */
SMELT_WEAK SmeltCodeServer *smelt_code_server = NULL;

SMELT_WEAK SMELT_NOINLINE void __jit_debug_register_code(void) {
    SMELT_KEEP_FRAME();
}

static void tell_debugger(DebugEntry *entry, bool is_new) {
    SmeltDebugList *list = &__jit_debug_descriptor;
    if (is_new) entry->next = list->first;
    *(entry->previous != NULL ? &entry->previous->next : &list->first) = is_new ? entry : entry->next;
    if (entry->next != NULL) entry->next->previous = is_new ? entry : entry->previous;
    list->changed = entry;
    list->action = is_new ? 1 : 2;
    __jit_debug_register_code();
}

static bool fail(Maker *maker, const char *attempt, const char *reason) {
    snprintf(maker->problem, sizeof maker->problem, "%.1000s: %.1000s", attempt, reason);
    return false;
}

/* Messages. */

static unsigned char *reserve(Maker *maker, size_t count) {
    while (maker->message.capacity - maker->message.count < count) smelt_gc_grow(&maker->message, 1);
    maker->message.count += count;
    return (unsigned char *)maker->message.items + maker->message.count - count;
}

static void encode(unsigned char *bytes, uint64_t number) {
    for (int index = 0; index < 8; index++) bytes[index] = (unsigned char)(number >> 8 * index);
}

static uint64_t decode(const unsigned char *bytes) {
    uint64_t number = 0;
    for (int index = 0; index < 8; index++) number |= (uint64_t)bytes[index] << 8 * index;
    return number;
}

static void put_number(Maker *maker, uint64_t number) {
    encode(reserve(maker, 8), number);
}

static void put_run(Maker *maker, const void *bytes, size_t count) {
    put_number(maker, count);
    memcpy(reserve(maker, count), bytes, count);
}

static void begin(Maker *maker, unsigned kind) {
    maker->message.count = 0;
    put_number(maker, 0);
    put_number(maker, kind);
}

/* 0 past the end of the reply. */
static uint64_t take_number(Maker *maker) {
    if (maker->message.count - maker->taken < 8) return 0;
    maker->taken += 8;
    return decode((unsigned char *)maker->message.items + maker->taken - 8);
}

static const char *take_run(Maker *maker, size_t *count) {
    uint64_t claimed = take_number(maker);
    size_t left = maker->message.count - maker->taken;
    *count = claimed < left ? (size_t)claimed : left;
    maker->taken += *count;
    return (char *)maker->message.items + maker->taken - *count;
}

/* The run that ends a reply, as a C string. */
static const char *take_text(Maker *maker) {
    size_t count;
    *reserve(maker, 1) = 0;
    return take_run(maker, &count);
}

/* The compiler's process. */

static const char *compiler_name(void) {
    const char *name = getenv("SMELT_COMPILER");
    return name != NULL && name[0] != 0 ? name : "smelt";
}

static bool fail_compiler(Maker *maker, const char *what, const char *reason) {
    snprintf(maker->problem, sizeof maker->problem,
             "`%.1000s` %s%.200s; to compile code, this program needs the `smelt` that built it, on $PATH or named by "
             "$SMELT_COMPILER",
             compiler_name(), what, reason);
    return false;
}

/* The compiler ends when its socket does. A forked child may hold that open too, and must leave it to its parent. */
static void hang_up(Maker *maker) {
    if (maker->compiler != 0) {
        if (maker->client == getpid()) shutdown(maker->socket, SHUT_RDWR);
        close(maker->socket);
        if (maker->client == getpid()) waitpid(maker->compiler, NULL, 0);
    }
    maker->client = maker->compiler = 0;
}

static bool start_compiler(Maker *maker) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) return fail(maker, "cannot make a socket", strerror(errno));
    /* Above the standard streams, which may be closed. */
    int ours = fcntl(ends[0], F_DUPFD_CLOEXEC, 3), theirs = fcntl(ends[1], F_DUPFD_CLOEXEC, 3);
    close(ends[0]);
    close(ends[1]);

    char command[] = "serve-code";
    char *arguments[] = {(char *)(uintptr_t)compiler_name(), command, NULL};
    posix_spawn_file_actions_t streams;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&streams);
    posix_spawnattr_init(&attributes);
    /* In a group of its own, it outlives an interrupt that the program handles. */
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    int error = ours < 0 || theirs < 0 ? EMFILE : posix_spawn_file_actions_adddup2(&streams, theirs, STDIN_FILENO);
    if (error == 0) error = posix_spawn_file_actions_adddup2(&streams, theirs, STDOUT_FILENO);
    if (error == 0) error = posix_spawnp(&maker->compiler, arguments[0], &streams, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&streams);
    close(theirs);
    maker->socket = ours;
    if (error == 0) return true;
    close(ours);
    maker->compiler = 0;
    return fail_compiler(maker, "cannot be started: ", strerror(error));
}

static bool transfer(int socket, unsigned char *bytes, size_t count, bool sends) {
    while (count > 0) {
        ssize_t done = sends ? send(socket, bytes, count, MSG_NOSIGNAL) : recv(socket, bytes, count, 0);
        if (done < 0 && errno == EINTR) continue;
        if (done <= 0) return false;
        bytes += done;
        count -= (size_t)done;
    }
    return true;
}

static bool exchange(Maker *maker) {
    unsigned char *request = (unsigned char *)maker->message.items, length[8];
    size_t count = maker->message.count;
    encode(request, count - 8);
    maker->message.count = maker->taken = 0;
    if (smelt_code_server != NULL) {
        const unsigned char *reply = smelt_code_server(request);
        memcpy(reserve(maker, (size_t)decode(reply)), reply + 8, (size_t)decode(reply));
        return true;
    }
    if (transfer(maker->socket, request, count, true) && transfer(maker->socket, length, 8, false) &&
        decode(length) < LONGEST_REPLY &&
        transfer(maker->socket, reserve(maker, (size_t)decode(length)), (size_t)decode(length), false)) {
        return true;
    }
    hang_up(maker);
    return fail_compiler(maker, "gave no answer", "");
}

/* Sends the request, and answers the kind of the reply. After FAILED, `problem` says why. */
static uint64_t ask(Maker *maker) {
    if (!exchange(maker)) return FAILED;
    uint64_t kind = take_number(maker);
    if (kind == FAILED) snprintf(maker->problem, sizeof maker->problem, "%.2000s", take_text(maker));
    return kind;
}

static bool introduce(Maker *maker, const Staged *staged) {
    hang_up(maker);
    if (smelt_code_server == NULL && !start_compiler(maker)) return false;
    maker->client = getpid();
    begin(maker, INTRODUCE);
    put_run(maker, staged->stencils, staged->size);
    put_number(maker, (uint64_t)maker->client);
    put_number(maker, (uintptr_t)memcpy);
    put_number(maker, (uintptr_t)memmove);
    put_number(maker, (uintptr_t)memset);
    for (size_t row = 0; row < staged->address_count; row++) {
        put_number(maker, (uintptr_t)smelt_gc_load((const char *)(staged + 1) + row * sizeof(void *)));
    }
    if (ask(maker) != FAILED) return true;
    hang_up(maker);
    return false;
}

/* Code. */

static void list_if_staged(SmeltHeap *heap, char *slot) {
    SmeltValue *object = smelt_gc_load(slot);
    if (!smelt_gc_is_object(object) || (smelt_gc_header(object)->shape & SHOWN)) return;
    if (!(smelt_gc_shape(heap, object)->flags & SMELT_SHAPE_STAGED)) return;
    smelt_gc_header(object)->shape |= SHOWN;
    smelt_gc_push(&heap->collector->gray, object);
}

static void put_objects(SmeltHeap *heap, Maker *maker, SmeltValue *closure) {
    SmeltList *listed = &heap->collector->gray;
    list_if_staged(heap, (char *)&closure);
    for (size_t index = 0; index < listed->count; index++) {
        SmeltValue *object = ((SmeltValue **)listed->items)[index];
        const SmeltShape *shape = &heap->shapes[smelt_gc_header(object)->shape & ~SHOWN];
        put_number(maker, (uintptr_t)object);
        put_run(maker, object, shape->size);
        smelt_gc_visit_fields(heap, object, shape, list_if_staged);
    }
    while (listed->count > 0) smelt_gc_header(smelt_gc_pop(listed))->shape &= ~SHOWN;
}

static Unit *add_unit(Maker *maker, SmeltValue *closure, size_t extra) {
    Unit *unit = (Unit *)smelt_gc_take(sizeof *unit + extra, true);
    if (unit == NULL) smelt_gc_exhausted();
    unit->closure = closure;
    unit->next = maker->units;
    return maker->units = unit;
}

static void free_code(SmeltCollector *gc, bool all) {
    Maker *maker = (Maker *)gc->code_maker;
    for (Unit **link = &maker->units, *unit; (unit = *link) != NULL;) {
        if (!all && !smelt_gc_is_dead(gc, unit->closure)) {
            link = &unit->next;
            continue;
        }
        if (unit->library != NULL) {
            dlclose(unit->library);
        } else {
            tell_debugger(&unit->debug, false);
            munmap(unit->memory, unit->size);
        }
        *link = unit->next;
        smelt_gc_give_back(unit);
    }
    if (!all) return;
    hang_up(maker);
    smelt_gc_give_back(maker->message.items);
    smelt_gc_give_back(maker);
}

static bool copy_code(Maker *maker, char *memory, size_t size, void **entry) {
    begin(maker, PLACE);
    put_number(maker, (uintptr_t)memory);
    if (ask(maker) != PLACED) return false;
    *entry = (void *)(uintptr_t)take_number(maker);
    size_t count;
    const char *image = take_run(maker, &count);
    memcpy(memory, image, count < size ? count : size);
#if SMELT_GNU
    __builtin___clear_cache(memory, memory + size);
#endif
    return mprotect(memory, size, PROT_READ | PROT_EXEC) == 0 || fail(maker, "cannot run new code", strerror(errno));
}

/* These two answer the address of the code, or NULL. */
static void *map_code(SmeltCollector *gc, Maker *maker, SmeltValue *closure) {
    size_t size = (size_t)take_number(maker), count;
    void *entry, *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        fail(maker, "cannot get memory for code", strerror(errno));
        return NULL;
    }
    if (!copy_code(maker, (char *)memory, size, &entry)) {
        munmap(memory, size);
        return NULL;
    }
    const char *symbols = take_run(maker, &count);
    Unit *unit = add_unit(maker, closure, count);
    unit->memory = memory;
    unit->size = size;
    unit->debug.file = (const char *)memcpy(unit + 1, symbols, count);
    unit->debug.size = count;
    tell_debugger(&unit->debug, true);
    gc->old_bytes += size + count + (size_t)sysconf(_SC_PAGESIZE);
    return entry;
}

static void *open_code(SmeltCollector *gc, Maker *maker, SmeltValue *closure) {
    void *library = dlopen(take_text(maker), RTLD_NOW | RTLD_LOCAL);
    void *entry = library == NULL ? NULL : dlsym(library, "generated_code");
    if (entry == NULL) fail(maker, "cannot load what the C compiler made", dlerror());
    if (library != NULL) add_unit(maker, closure, 0)->library = library;
    gc->old_bytes += LIBRARY_WEIGHT;
    begin(maker, RELEASE);
    ask(maker);
    return entry;
}

SMELT_WEAK const void *smelt_heap_compile_code(SmeltHeap *heap, SmeltValue *closure, bool through_c,
                                               const void *program) {
    const Staged *staged = (const Staged *)program;
    SmeltCollector *gc = smelt_gc_start(heap);
    if (gc->code_maker == NULL) {
        if ((gc->code_maker = smelt_gc_take(sizeof(Maker), true)) == NULL) smelt_gc_exhausted();
        gc->free_code = free_code;
    }
    Maker *maker = (Maker *)gc->code_maker;
    if (maker->client != getpid() && !introduce(maker, staged)) return maker->problem;

    gc->operand = closure;
    smelt_gc_minor(heap);
    if (smelt_gc_is_full(heap, 0)) smelt_gc_major(heap);
    closure = gc->operand;
    gc->operand = NULL;

    begin(maker, COMPILE);
    put_number(maker, through_c);
    put_objects(heap, maker, closure);
    uint64_t kind = ask(maker);
    if (kind == DONE) return NULL;
    void *entry = kind == ROOM ? map_code(gc, maker, closure) : kind == LIBRARY ? open_code(gc, maker, closure) : NULL;
    if (entry == NULL) return maker->problem;
    smelt_gc_store((char *)closure + staged->code_offset, entry);
    return NULL;
}

#else

SMELT_WEAK const void *smelt_heap_compile_code(SmeltHeap *heap, SmeltValue *closure, bool through_c,
                                               const void *program) {
    (void)heap, (void)closure, (void)through_c, (void)program;
    return "only a program on a POSIX system can compile code as it runs: apply the `Code`, or compile it at the top level";
}

#endif
