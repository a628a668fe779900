/* What a program needs in order to run inside the compiler's own process. No built program holds this file.
 *
 * Invariant: the program cannot end that process by a signal. It ends with a message and status 1. */

#define _GNU_SOURCE

#include "smelt_layout.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NAMED(signal) {signal, #signal}

static const struct {
    int number;
    const char *name;
} fatal_signals[] = {NAMED(SIGABRT), NAMED(SIGALRM), NAMED(SIGBUS),  NAMED(SIGFPE),    NAMED(SIGHUP),
                     NAMED(SIGILL),  NAMED(SIGINT),  NAMED(SIGPIPE), NAMED(SIGPROF),   NAMED(SIGQUIT),
                     NAMED(SIGSEGV), NAMED(SIGSYS),  NAMED(SIGTERM), NAMED(SIGTRAP),   NAMED(SIGUSR1),
                     NAMED(SIGUSR2), NAMED(SIGXCPU), NAMED(SIGXFSZ), NAMED(SIGVTALRM)};

enum { FATAL_SIGNALS = sizeof fatal_signals / sizeof *fatal_signals };

static char handler_stack[1 << 16];
static pid_t process;

static void say(const char *text) {
    if (write(STDERR_FILENO, text, strlen(text)) < 0) _exit(1);
}

static void on_fatal_signal(int number, siginfo_t *cause, void *context) {
    bool asks_to_end = number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGTERM;
    (void)context;
    /* Whoever interrupts the compiler, or waits for a child that the program forked, expects to see the signal. */
    if (getpid() != process || (asks_to_end && cause->si_pid != process)) {
        signal(number, SIG_DFL);
        raise(number);
        return;
    }
    /* After SIGPIPE the reader has seen enough, as with `| head`. */
    for (int i = 0; i < FATAL_SIGNALS && number != SIGPIPE; i++) {
        if (fatal_signals[i].number != number) continue;
        char line[64] = "error: the program was ended by signal: ";
        char *end = line + strlen(line);
        if (number > 9) *end++ = (char)('0' + number / 10);
        *end = (char)('0' + number % 10);
        say(strcat(strcat(strcat(line, " ("), fatal_signals[i].name), ")\n"));
        say(" |\nhelp: `--backend eval` checks every use of a pointer, and shows where one goes wrong\n");
    }
    _exit(1);
}

static void catch_fatal_signals(void) {
    stack_t stack = {.ss_sp = handler_stack, .ss_size = sizeof handler_stack};
    struct sigaction action = {.sa_sigaction = on_fatal_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK}, earlier;
    process = getpid();
    sigaltstack(&stack, NULL);
    for (int i = 0; i < FATAL_SIGNALS; i++) {
        int number = fatal_signals[i].number;
        sigaction(number, &action, &earlier);
        /* What the caller ignores stays ignored. SIGPIPE is ignored by Rust's start-up code. */
        if (earlier.sa_handler == SIG_IGN && number != SIGPIPE) signal(number, SIG_IGN);
    }
}

/* `input`, unless it is negative, becomes standard input. */
SMELT_NORETURN void smelt_hosted_run(int (*start)(int, char **), int count, char **arguments, int input) {
    catch_fatal_signals();
    if (input >= 0) dup2(input, STDIN_FILENO);
    exit(start(count, arguments));
}

/* libgcc's record of a thread-local variable. `key` is 0 until the first use, and then one more than a key. */
typedef struct {
    size_t size;
    size_t alignment;
    uintptr_t key;
    const void *first_value;
} ThreadLocal;

static void *thread_local_address(ThreadLocal *variable) {
    uintptr_t key = __atomic_load_n(&variable->key, __ATOMIC_ACQUIRE);
    if (key == 0) {
        pthread_key_t made;
        if (pthread_key_create(&made, free) != 0) smelt_fail(NULL, "too many thread-local variables");
        if (__atomic_compare_exchange_n(&variable->key, &key, made + 1, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
            key = made + 1;
        } else {
            pthread_key_delete(made);
        }
    }
    void *copy = pthread_getspecific((pthread_key_t)(key - 1));
    if (copy) return copy;
    size_t alignment = variable->alignment < sizeof copy ? sizeof copy : variable->alignment;
    if (posix_memalign(&copy, alignment, variable->size + 1) != 0) smelt_fail(NULL, "out of memory");
    pthread_setspecific((pthread_key_t)(key - 1), copy);
    return variable->first_value ? memcpy(copy, variable->first_value, variable->size) : memset(copy, 0, variable->size);
}

#define LINKED(function) {#function, (SmeltFunction)function},

static const struct {
    const char *name;
    SmeltFunction function;
} linked[] = {
    {"__emutls_get_address", (SmeltFunction)thread_local_address},
    /* glibc links these into each program, so its shared library lacks them. */
    LINKED(atexit) LINKED(at_quick_exit) LINKED(pthread_atfork)
    LINKED(stat) LINKED(fstat) LINKED(lstat) LINKED(fstatat) LINKED(mknod) LINKED(mknodat)
/* Made by the build script: each function that the runtime's headers declare. */
#include "smelt_linked.h"
};

SmeltFunction smelt_hosted_find(const char *name) {
    for (size_t i = 0; i < sizeof linked / sizeof *linked; i++) {
        if (strcmp(linked[i].name, name) == 0) return linked[i].function;
    }
    return NULL;
}
