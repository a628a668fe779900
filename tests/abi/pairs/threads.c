#include <stdint.h>

enum { THREADS = 4 };

typedef void (*Work)(int32_t);
static Work work;
static int arrived;

#ifdef _WIN32
#include <windows.h>

static DWORD WINAPI start(void *index) { return work((int32_t)(intptr_t)index), 0; }
#define Thread HANDLE
#define START(thread, index) (thread = CreateThread(NULL, 0, start, index, 0, NULL))
#define JOIN(thread) WaitForSingleObject(thread, INFINITE)
#define YIELD() SwitchToThread()
#else
#include <pthread.h>
#include <sched.h>

static void *start(void *index) { return work((int32_t)(intptr_t)index), NULL; }
#define Thread pthread_t
#define START(thread, index) pthread_create(&thread, NULL, start, index)
#define JOIN(thread) pthread_join(thread, NULL)
#define YIELD() sched_yield()
#endif

void wait_for_all(void) {
    __atomic_add_fetch(&arrived, 1, __ATOMIC_SEQ_CST);
    while (__atomic_load_n(&arrived, __ATOMIC_SEQ_CST) < THREADS) YIELD();
}

void run_threads(Work each) {
    Thread threads[THREADS];
    work = each;
    for (intptr_t i = 0; i < THREADS; i++) START(threads[i], (void *)i);
    for (int i = 0; i < THREADS; i++) JOIN(threads[i]);
}
