/* What the library asks of the operating system, on top of stdio. os.sysmel says what each function does. */

#ifndef _XOPEN_SOURCE
#define _XOPEN_SOURCE 700
#endif

#include "smelt.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if defined(__unix__) || defined(__APPLE__) || defined(__MINGW32__) || defined(__wasi__)
#define HAS_FINE_CLOCK
#include <sys/time.h>
#else
#include <time.h>
#endif

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

/* avr-libc declares these, but lacks them. */
#ifdef __AVR__
#define fopen(path, mode) ((void)(path), (void)(mode), (FILE *)NULL)
#define remove(path) ((void)(path), -1)
#define strerror(number) "not supported"
#endif

enum { STANDARD_STREAMS = 3 };

typedef struct {
    FILE *file; /* NULL while its number is free */
    bool is_output;
} Opened;

/* Stream `STANDARD_STREAMS + i` is `opened[i]`. */
static Opened *opened;
static int32_t opened_count;
static int last_error;
/* Why standard output failed, which is told only as the program ends. */
static int output_error = EIO;

static const char *no_arguments[] = {NULL};
static const char **arguments = no_arguments;
static int32_t argument_count;

static bool noting_error(bool succeeded) {
    if (!succeeded) last_error = errno;
    return succeeded;
}

static bool noting_write_error(FILE *file, bool succeeded) {
    if (!succeeded && file == stdout) output_error = errno;
    return noting_error(succeeded);
}

static bool flush(FILE *file) {
    return noting_write_error(file, fflush(file) == 0);
}

static FILE *standard_file(int32_t stream) {
    FILE *file = stream == 0 ? stdin : stream == 1 ? stdout : stderr;
#ifdef _WIN32
    /* Bytes pass unchanged, as on every other system. Only a console keeps its translation of line ends. */
    static bool is_prepared[STANDARD_STREAMS];
    if (!is_prepared[stream] && !_isatty(_fileno(file))) _setmode(_fileno(file), _O_BINARY);
    is_prepared[stream] = true;
#endif
    return file;
}

static FILE *bad_stream(void) {
    last_error = EBADF;
    return NULL;
}

static FILE *file_of(int32_t stream) {
    if (stream < 0 || stream - STANDARD_STREAMS >= opened_count) return bad_stream();
    FILE *file = stream < STANDARD_STREAMS ? standard_file(stream) : opened[stream - STANDARD_STREAMS].file;
    return file ? file : bad_stream();
}

/* To flush an input is undefined, and some libraries then drop what they have read ahead. */
static FILE *output_of(int32_t stream) {
    FILE *file = file_of(stream);
    bool is_output = file && (stream < STANDARD_STREAMS ? stream != 0 : opened[stream - STANDARD_STREAMS].is_output);
    return is_output ? file : bad_stream();
}

/* The index of a free place in `opened`, or -1. */
static int32_t free_place(void) {
    Opened *grown;
    for (int32_t i = 0; i < opened_count; i++) {
        if (!opened[i].file) return i;
    }
    grown = (Opened *)realloc(opened, ((size_t)opened_count + 1) * sizeof *opened);
    if (!noting_error(grown != NULL)) return -1;
    opened = grown;
    opened[opened_count].file = NULL;
    return opened_count++;
}

SMELT_WEAK bool smelt_os_write(int32_t stream, const char *bytes, size_t count) {
    FILE *file = output_of(stream);
    if (file == stderr) flush(stdout);
    return file && (count == 0 || noting_write_error(file, fwrite(bytes, 1, count, file) == count));
}

SMELT_WEAK intptr_t smelt_os_read(int32_t stream, char *bytes, size_t count, bool one_line) {
    FILE *file = file_of(stream);
    size_t length = 0;
    if (!file) return -1;
    if (count == 0) return 0;
    if (one_line) {
        int byte = 0;
        while (length < count && byte != '\n' && (byte = getc(file)) != EOF) bytes[length++] = (char)byte;
    } else {
        length = fread(bytes, 1, count, file);
    }
    if (noting_error(length > 0 || !ferror(file))) return (intptr_t)length;
    clearerr(file);
    return -1;
}

SMELT_WEAK bool smelt_os_flush(int32_t stream) {
    FILE *file = output_of(stream);
    return file && flush(file);
}

SMELT_WEAK int32_t smelt_os_open(const char *path, int32_t mode) {
    int32_t place = free_place();
    if (place < 0) return -1;
    opened[place].file = fopen(path, mode == 0 ? "rb" : mode == 1 ? "wb" : "ab");
    opened[place].is_output = mode != 0;
    return noting_error(opened[place].file != NULL) ? place + STANDARD_STREAMS : -1;
}

SMELT_WEAK bool smelt_os_close(int32_t stream) {
    FILE *file = file_of(stream);
    if (!file) return false;
    /* The standard streams stay open, since the report of a failure needs them. */
    if (stream < STANDARD_STREAMS) return stream == 0 || smelt_os_flush(stream);
    opened[stream - STANDARD_STREAMS].file = NULL;
    return noting_error(fclose(file) == 0);
}

SMELT_WEAK bool smelt_os_remove(const char *path) {
    return noting_error(remove(path) == 0);
}

SMELT_WEAK const char *smelt_os_error(void) {
    return strerror(last_error);
}

SMELT_WEAK void smelt_os_start(int count, char **values) {
    argument_count = count;
    arguments = (const char **)(void *)values;
}

SMELT_WEAK int32_t smelt_os_argument_count(void) {
    return argument_count;
}

SMELT_WEAK const char **smelt_os_arguments(void) {
    return arguments;
}

SMELT_WEAK const char *smelt_os_environment(const char *name) {
    return getenv(name);
}

SMELT_WEAK int64_t smelt_os_microseconds(void) {
#ifdef HAS_FINE_CLOCK
    struct timeval now;
    gettimeofday(&now, NULL);
    return (int64_t)now.tv_sec * 1000000 + now.tv_usec;
#else
    return (int64_t)time(NULL) * 1000000;
#endif
}

/* The status to end with. A program whose output was lost has not succeeded. */
SMELT_WEAK int32_t smelt_os_finish(int32_t status) {
    if (flush(stdout) && !ferror(stdout)) return status;
    fputs("error: cannot write to standard output: ", stderr);
    fputs(strerror(output_error), stderr);
    fputc('\n', stderr);
    return status == 0 ? 1 : status;
}

SMELT_WEAK void smelt_os_exit(int32_t status) {
    exit(smelt_os_finish(status));
}
