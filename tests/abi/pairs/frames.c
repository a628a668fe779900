#include <stdint.h>
#include <stdio.h>
#include <unwind.h>

/* The tenth argument is on the stack in every convention. */
typedef int64_t (*Large)(int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t);

static void *outer_return;

static _Unwind_Reason_Code look(struct _Unwind_Context *frame, void *found) {
    if ((void *)_Unwind_GetIP(frame) == outer_return) *(int *)found = 1;
    return _URC_NO_REASON;
}

static void unwind(void) {
    int found = 0;
    _Unwind_Backtrace(look, &found);
    if (!found) puts("the unwinder did not get past the frame");
}

int64_t fill(int64_t *items, int64_t count) {
    unwind();
    if ((uintptr_t)items % 16 != 0) puts("a frame is misaligned");
    for (int64_t i = 0; i < count; i++) items[i] += i;
    return count;
}

/* These stay in every register that a callee must preserve. */
#define TWELVE(each) each(0) each(1) each(2) each(3) each(4) each(5) each(6) each(7) each(8) each(9) each(10) each(11)
#define HOLD(i) int64_t integer##i = integers[i]; double real##i = reals[i];
#define CHECK(i) if (integer##i != integers[i] || real##i != reals[i]) puts("a register was not preserved");
static volatile int64_t integers[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
static volatile double reals[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};

int64_t call(Large function) {
    TWELVE(HOLD)
    outer_return = __builtin_return_address(0);
    int64_t result = function(1, 2, 3, 4, 5, 6, 7, 8, 9, 10);
    TWELVE(CHECK)
    return result;
}

#ifdef _WIN32
/* Windows grows a stack a page at a time, so every large frame there tests its probes. */
void expect_probe(Large function) { (void)function; }
#else
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

static char *guard;
static volatile int faults;

static void on_fault(int number) {
    (void)number;
    faults++;
    unwind();
    mprotect(guard, getpagesize(), PROT_READ | PROT_WRITE);
}

/* The function's frame spans a guard page. Given zeros, it uses none of that frame. */
void expect_probe(Large function) {
    static char handler_stack[1 << 16];
    stack_t stack = {.ss_sp = handler_stack, .ss_size = sizeof handler_stack};
    struct sigaction action = {.sa_handler = on_fault, .sa_flags = SA_ONSTACK | SA_RESETHAND};
    guard = (char *)((uintptr_t)&stack - 40000 & -(uintptr_t)getpagesize());
    faults = 0;
    outer_return = __builtin_return_address(0);
    sigaltstack(&stack, NULL);
    sigaction(SIGSEGV, &action, NULL);
    mprotect(guard, getpagesize(), PROT_NONE);
    function(0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
    if (faults != 1) puts("a frame stepped over a guard page");
}
#endif

#if defined __x86_64__ && !defined _WIN32
enum { TRAP_FLAG = 0x100 };
/* gcc's own code for setting that flag has no unwind rules. */
static volatile int inside;

static void on_step(int number) {
    (void)number;
    if (inside) unwind();
}

/* Stops after each instruction of the prologue and the epilogue. */
void expect_unwinding(Large function) {
    outer_return = __builtin_return_address(0);
    signal(SIGTRAP, on_step);
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | TRAP_FLAG);
    inside = 1;
    function(0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
    inside = 0;
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~TRAP_FLAG);
}
#else
void expect_unwinding(Large function) { (void)function; }
#endif
