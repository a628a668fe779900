/* The mock VM's side of the plugin interface. */
#include <stdint.h>

typedef intptr_t sqInt;
typedef uintptr_t usqInt;

#define VM_PROXY_MAJOR 1
#define VM_PROXY_MINOR 15

#define PrimErrBadReceiver 2
#define PrimErrBadArgument 3
#define PrimErrBadIndex 4

struct VirtualMachine {
    sqInt (*majorVersion)(void);
    sqInt (*minorVersion)(void);
    sqInt (*stackValue)(sqInt offset);
    sqInt (*stackIntegerValue)(sqInt offset);
    void (*popthenPush)(sqInt count, sqInt oop);
    sqInt (*fetchPointerofObject)(sqInt index, sqInt oop);
    sqInt (*byteSizeOf)(sqInt oop);
    void *(*firstIndexableField)(sqInt oop);
    sqInt (*sizeOfSTArrayFromCPrimitive)(void *elements);
    sqInt (*isBytes)(sqInt oop);
    sqInt (*isIntegerObject)(sqInt oop);
    sqInt (*integerObjectOf)(sqInt value);
    sqInt (*trueObject)(void);
    sqInt (*falseObject)(void);
    sqInt (*classByteArray)(void);
    sqInt (*instantiateClassindexableSize)(sqInt class_oop, sqInt size);
    sqInt (*failed)(void);
    sqInt (*primitiveFail)(void);
    sqInt (*primitiveFailFor)(sqInt code);
};
