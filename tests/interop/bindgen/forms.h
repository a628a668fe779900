/* Each kind of declaration, and the ways in which C's names and layouts differ from Sysmel's. */
#ifndef FORMS_H
#define FORMS_H

#define COUNT 3
#define MASK (1ul << (COUNT + 37))
#define LEAST (-9223372036854775807LL - 1)
#define LETTER ((char)'a')
#define HUGE_ONE 1e300
#define HALF .5f
#define GREETING "a \"b\"" "\n"
#define NO_NODE ((struct node *)0)
#define IGNORE ((visitor *)1)
#define FAVOURITE GREEN
#define total add_all
#define true 1
#define WITH_NUL "a\0b"
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define BEGIN {
#define START BEGIN
#define WORD unsigned long
#define AFTER_THOSE 4

typedef enum { RED, GREEN = 5, LIME = 5 } colour;
enum { BELOW = -1 };
static const short LIMIT = 7;

typedef struct node node;
typedef int visitor(node *);
struct node {
    node *next;
    visitor *visit;
    short grid[2][3];
    struct { char tag; } inner;
    union { int whole; float real; };
    enum state { IDLE, BUSY } state;
    char tail[];
};

struct flags {
    char before;
    unsigned low : 3, : 2;
    int wide : 11;
    _Bool on : 1;
    char after;
};
struct modes { unsigned read : 1, : 2, level : 4; _Bool on : 1; };
struct __attribute__((packed)) tight { char tag; int number; };
struct spaced { char tag; _Alignas(16) int number; };
#pragma pack(push, 2)
struct paired { char tag; double number; };
#pragma pack(pop)
struct precise { char tag; long double number; int after; };
struct __attribute__((packed)) straddling { long long first : 60, second : 60; };

struct size { float width, height; };
struct size size(struct size size, float by);
typedef int Boolean;

extern int counter;
extern const char title[];
int add_all(int count, ...);
int first_of(const int numbers[COUNT]);
int difference(struct straddling *);
int renamed(void) __asm__("real_name");
int fits(const char *name, unsigned long size, unsigned long alignment);
int check(node *node, struct flags flags, struct tight *, struct spaced *, struct paired *, struct precise *);

int old_style();
long double exact(void);
int by_value(struct precise);
int with_list(__builtin_va_list);
void with_logger(void (*log)(const char *, ...));
static inline int small(void) { return 1; }
int new(void);

#endif
