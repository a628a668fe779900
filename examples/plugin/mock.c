/* Just enough of a VM to call the plugin's primitives. It finds them as a real one does: in the table of exports if the
   plugin is built in, and else in the shared library that its argument names. */
#include "sqVirtualMachine.h"
#include <stddef.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    sqInt field; /* 0 if the object holds bytes. */
    sqInt size;
    char bytes[32];
} Object;

static Object heap[16], yes = {1, 0, ""}, no = {1, 0, ""};
static sqInt stack[4], depth, used, failure;

sqInt majorVersion(void) { return VM_PROXY_MAJOR; }
sqInt minorVersion(void) { return VM_PROXY_MINOR; }
sqInt stackValue(sqInt offset) { return stack[depth - 1 - offset]; }
sqInt stackIntegerValue(sqInt offset) { return (stackValue(offset) - 1) / 2; }
void popthenPush(sqInt count, sqInt oop) { stack[(depth -= count - 1) - 1] = oop; }
sqInt fetchPointerofObject(sqInt index, sqInt oop) { return (&((Object *)oop)->field)[index]; }
sqInt byteSizeOf(sqInt oop) { return ((Object *)oop)->size; }
void *firstIndexableField(sqInt oop) { return ((Object *)oop)->bytes; }
sqInt sizeOfSTArrayFromCPrimitive(void *elements) { return byteSizeOf((sqInt)elements - (sqInt)offsetof(Object, bytes)); }
sqInt isIntegerObject(sqInt oop) { return oop & 1; }
sqInt isBytes(sqInt oop) { return !isIntegerObject(oop) && !((Object *)oop)->field; }
sqInt integerObjectOf(sqInt value) { return value * 2 + 1; }
sqInt trueObject(void) { return (sqInt)&yes; }
sqInt falseObject(void) { return (sqInt)&no; }
sqInt classByteArray(void) { return 0; }
sqInt failed(void) { return failure != 0; }
sqInt primitiveFailFor(sqInt code) { return failure = code; }
sqInt primitiveFail(void) { return primitiveFailFor(1); }

sqInt instantiateClassindexableSize(sqInt class_oop, sqInt size) {
    heap[used].field = class_oop;
    heap[used].size = size;
    return (sqInt)&heap[used++];
}

static struct VirtualMachine proxy = {
    majorVersion, minorVersion, stackValue, stackIntegerValue, popthenPush, fetchPointerofObject, byteSizeOf,
    firstIndexableField, sizeOfSTArrayFromCPrimitive, isBytes, isIntegerObject, integerObjectOf, trueObject, falseObject,
    classByteArray, instantiateClassindexableSize, failed, primitiveFail, primitiveFailFor,
};

#ifdef SQUEAK_BUILTIN_PLUGIN
extern void *TextPlugin_exports[][3];
struct VirtualMachine *interpreterProxy;

static void **row(const char *name) {
    int index = 0;
    while (strcmp(TextPlugin_exports[index][1], name) != 0) index++;
    return TextPlugin_exports[index];
}
static int load(const char *path) { return path == NULL; }
static void *find(const char *name) { return row(name)[2]; }
static int accessor_depth(const char *name) { return ((signed char *)row(name)[1])[strlen(name) + 1]; }
#else
#include <dlfcn.h>
static void *library;

static int load(const char *path) { return (library = dlopen(path, RTLD_NOW)) != NULL; }
static void *find(const char *name) { return dlsym(library, name); }
static int accessor_depth(const char *name) {
    char symbol[64];
    snprintf(symbol, sizeof symbol, "%sAccessorDepth", name);
    return find(symbol) ? *(signed char *)find(symbol) : -1;
}
#endif

static sqInt text(const char *characters) {
    sqInt oop = instantiateClassindexableSize(classByteArray(), (sqInt)strlen(characters));
    strcpy(firstIndexableField(oop), characters);
    return oop;
}

static sqInt holding(sqInt field) { return instantiateClassindexableSize(field, 0); }

/* The receiver and the arguments end at the first 0. */
static void call(const char *name, sqInt receiver, sqInt first, sqInt second) {
    stack[0] = receiver, stack[1] = first, stack[2] = second;
    depth = 1 + (first != 0) + (second != 0), failure = 0;
    ((sqInt (*)(void))find(name))();
    printf("%s, of accessor depth %d, leaves %d on the stack: ", name, accessor_depth(name), (int)depth);
    if (failure) printf("failure %d\n", (int)failure);
    else if (isIntegerObject(stack[0])) printf("16r%X\n", (unsigned)stackIntegerValue(0));
    else if (isBytes(stack[0])) printf("'%s'\n", (char *)firstIndexableField(stack[0]));
    else puts(stack[0] == trueObject() ? "true" : "false");
}

int main(int count, char **arguments) {
    if (!load(count > 1 ? arguments[1] : NULL)) return 1;
    if (!((sqInt (*)(struct VirtualMachine *))find("setInterpreter"))(&proxy)) return 1;
    printf("%.10s\n", ((const char *(*)(void))find("getModuleName"))());
    call("primitiveChecksum", trueObject(), text("123456789"), integerObjectOf(0));
    call("primitiveChecksum", trueObject(), text("\xE9t\xE9"), integerObjectOf(-1));
    call("primitiveChecksum", trueObject(), integerObjectOf(7), integerObjectOf(0));
    call("primitiveIncludes", text("smelt"), integerObjectOf('l'), 0);
    call("primitiveIncludes", text("smelt"), integerObjectOf('x'), 0);
    call("primitiveIncludes", text("smelt"), integerObjectOf(256), 0);
    call("primitiveIncludes", integerObjectOf(7), integerObjectOf('l'), 0);
    call("primitiveReversedField", holding(text("stressed")), 0, 0);
    call("primitiveReversedField", holding(integerObjectOf(7)), 0, 0);
    return 0;
}
