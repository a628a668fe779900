/* Turns the overflow of the main thread's stack into a message and status 1.
 *
 * Nothing is counted as the program runs. The system's guard page makes the overflow a fault, and the handler has a
 * stack of its own. Where no fault can be handled, the system's own report stands. */

#ifndef _XOPEN_SOURCE
#define _XOPEN_SOURCE 700
#endif

#include "smelt.h"

#if defined(__unix__) || defined(__APPLE__)

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* A large frame faults this far past the limit at most, or is not told from a stray pointer. */
#define LARGEST_FRAME ((uintptr_t)1 << (sizeof(void *) == 8 ? 32 : 26))

static char handler_stack[1 << 16];
static uintptr_t stack_top, stack_reach;
static struct sigaction earlier_segv, earlier_bus;

static void on_fault(int number, siginfo_t *fault, void *context) {
    uintptr_t address = (uintptr_t)fault->si_addr;
    (void)context;
    /* Not safe in every handler, but the program is over, and its output says how far it got. */
    fflush(stdout);
    if (address < stack_top && stack_top - address < stack_reach) {
        fputs("error: stack overflow\n", stderr);
        fflush(NULL);
        _exit(1);
    }
    /* Returning repeats any other fault, for whoever would have had it. */
    sigaction(number, number == SIGSEGV ? &earlier_segv : &earlier_bus, NULL);
    if (fault->si_code <= 0) raise(number);
}

SMELT_WEAK void smelt_guard_stack(void) {
    struct rlimit limit;
    struct sigaction action;
    stack_t stack;
#if SMELT_GNU
    /* A sanitizer may keep variables elsewhere. */
    stack_top = (uintptr_t)__builtin_frame_address(0);
#else
    stack_top = (uintptr_t)&limit;
#endif
    if (getrlimit(RLIMIT_STACK, &limit) != 0 || limit.rlim_cur > stack_top / 2) return;
    stack_reach = (uintptr_t)limit.rlim_cur + LARGEST_FRAME;

    /* A sanitizer brings a stack for handlers, and expects to find it again. */
    if (sigaltstack(NULL, &stack) != 0) return;
    if (stack.ss_flags & SS_DISABLE) {
        stack.ss_sp = handler_stack;
        stack.ss_size = sizeof handler_stack;
        stack.ss_flags = 0;
        if (sigaltstack(&stack, NULL) != 0) return;
    }

    memset(&action, 0, sizeof action);
    action.sa_sigaction = on_fault;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigemptyset(&action.sa_mask);
    sigaction(SIGSEGV, &action, &earlier_segv);
    sigaction(SIGBUS, &action, &earlier_bus);
}

#elif defined(_WIN32)

#define WIN32_LEAN_AND_MEAN
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

enum { REPORT_ROOM = 1 << 15 };

static void report_overflow(void) {
    fflush(stdout);
    fputs("error: stack overflow\n", stderr);
    fflush(NULL);
    _exit(1);
}

/* It runs on the stack that overflowed. */
static LONG WINAPI on_fault(EXCEPTION_POINTERS *fault) {
    if (fault->ExceptionRecord->ExceptionCode != EXCEPTION_STACK_OVERFLOW) return EXCEPTION_CONTINUE_SEARCH;
#ifdef __x86_64__
    /* Wine holds back one page whatever it is asked for, so the report takes the place of the deepest frames. */
    fault->ContextRecord->Rsp = (((uintptr_t)fault + REPORT_ROOM) & ~(uintptr_t)15) - 8;
    fault->ContextRecord->Rip = (uintptr_t)report_overflow;
#else
    report_overflow();
#endif
    return EXCEPTION_CONTINUE_EXECUTION;
}

void smelt_guard_stack(void) {
    ULONG held_back = REPORT_ROOM;
    SetThreadStackGuarantee(&held_back);
    AddVectoredExceptionHandler(0, on_fault);
}

#else

SMELT_WEAK void smelt_guard_stack(void) {}

#endif
