/* Made by Smelt from the Slang class TextPlugin, for x86_64-linux-gnu. */

#include "config.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#define EXPORT(type) type
#include "sqConfig.h"
#include "sqVirtualMachine.h"
#include "sqPlatformSpecific.h"
#ifdef SQUEAK_BUILTIN_PLUGIN
# undef EXPORT
# define EXPORT(type) static type
# define MODULE_LINKAGE "(i)"
#else
# define MODULE_LINKAGE "(e)"
#endif
#define true 1
#define false 0
#define null 0
#include "sqMemoryAccess.h"

#include <stddef.h>
#include <stdint.h>

#define CRCMask 65535

EXPORT(const char *) getModuleName(void);
EXPORT(sqInt) setInterpreter(struct VirtualMachine *proxy);
static inline sqInt crcwith(sqInt crc, sqInt nibble);
EXPORT(sqInt) primitiveChecksum(void);
EXPORT(sqInt) primitiveIncludes(void);
EXPORT(sqInt) primitiveReversedField(void);

#ifdef SQUEAK_BUILTIN_PLUGIN
extern sqInt (byteSizeOf)(sqInt);
extern sqInt (classByteArray)(void);
extern sqInt (failed)(void);
extern sqInt (falseObject)(void);
extern sqInt (fetchPointerofObject)(sqInt, sqInt);
extern void *(firstIndexableField)(sqInt);
extern sqInt (instantiateClassindexableSize)(sqInt, sqInt);
extern sqInt (integerObjectOf)(sqInt);
extern sqInt (isBytes)(sqInt);
extern sqInt (isIntegerObject)(sqInt);
extern void (popthenPush)(sqInt, sqInt);
extern sqInt (primitiveFail)(void);
extern sqInt (primitiveFailFor)(sqInt);
extern sqInt (sizeOfSTArrayFromCPrimitive)(void *);
extern sqInt (stackIntegerValue)(sqInt);
extern sqInt (stackValue)(sqInt);
extern sqInt (trueObject)(void);
#else
struct VirtualMachine *interpreterProxy;
static sqInt (*byteSizeOf)(sqInt);
static sqInt (*classByteArray)(void);
static sqInt (*failed)(void);
static sqInt (*falseObject)(void);
static sqInt (*fetchPointerofObject)(sqInt, sqInt);
static void *(*firstIndexableField)(sqInt);
static sqInt (*instantiateClassindexableSize)(sqInt, sqInt);
static sqInt (*integerObjectOf)(sqInt);
static sqInt (*isBytes)(sqInt);
static sqInt (*isIntegerObject)(sqInt);
static void (*popthenPush)(sqInt, sqInt);
static sqInt (*primitiveFail)(void);
static sqInt (*primitiveFailFor)(sqInt);
static sqInt (*sizeOfSTArrayFromCPrimitive)(void *);
static sqInt (*stackIntegerValue)(sqInt);
static sqInt (*stackValue)(sqInt);
static sqInt (*trueObject)(void);
#endif

static void expandDereferenceInterpreterProxyFunctionTable(void) {
#ifndef SQUEAK_BUILTIN_PLUGIN
    byteSizeOf = interpreterProxy->byteSizeOf;
    classByteArray = interpreterProxy->classByteArray;
    failed = interpreterProxy->failed;
    falseObject = interpreterProxy->falseObject;
    fetchPointerofObject = interpreterProxy->fetchPointerofObject;
    firstIndexableField = interpreterProxy->firstIndexableField;
    instantiateClassindexableSize = interpreterProxy->instantiateClassindexableSize;
    integerObjectOf = interpreterProxy->integerObjectOf;
    isBytes = interpreterProxy->isBytes;
    isIntegerObject = interpreterProxy->isIntegerObject;
    popthenPush = interpreterProxy->popthenPush;
    primitiveFail = interpreterProxy->primitiveFail;
    primitiveFailFor = interpreterProxy->primitiveFailFor;
    sizeOfSTArrayFromCPrimitive = interpreterProxy->sizeOfSTArrayFromCPrimitive;
    stackIntegerValue = interpreterProxy->stackIntegerValue;
    stackValue = interpreterProxy->stackValue;
    trueObject = interpreterProxy->trueObject;
#endif
}

extern struct VirtualMachine *interpreterProxy;
static const char *moduleName = "TextPlugin " MODULE_LINKAGE;
static const unsigned short crcTable[] = {0, 52225, 55297, 5120, 61441, 15360, 10240, 58369, 40961, 27648, 30720, 46081, 20480, 39937, 34817, 17408};

EXPORT(const char *) getModuleName(void) {
    return moduleName;
}

EXPORT(sqInt) setInterpreter(struct VirtualMachine *proxy) {
    interpreterProxy = proxy;
    sqInt t = (sqInt)(interpreterProxy->majorVersion());
    if (t != VM_PROXY_MAJOR) return 0;
    sqInt t_1 = (sqInt)(interpreterProxy->minorVersion());
    if (t_1 < VM_PROXY_MINOR) return 0;
    expandDereferenceInterpreterProxyFunctionTable();
    return 1;
}

static inline sqInt crcwith(sqInt crc, sqInt nibble) {
    return ((usqInt)crc >> 4) ^ crcTable[(crc ^ nibble) & 15];
}

/* SmartSyntax tests and loads the arguments, and pushes the answer. */
EXPORT(sqInt) primitiveChecksum(void) {
    if (!isBytes(stackValue(1)) || !isIntegerObject(stackValue(0))) {
        primitiveFailFor(PrimErrBadArgument);
        return 0;
    }
    char *bytes = (char *)firstIndexableField(stackValue(1));
    sqInt start = stackIntegerValue(0);
    sqInt crc = start & CRCMask;
    sqInt limit = sizeOfSTArrayFromCPrimitive(bytes);
    for (sqInt index = 0; index < limit; index++) {
        crc = crcwith(crc, bytes[index]);
        crc = crcwith(crc, (usqInt)bytes[index] >> 4);
    }
    if (!failed()) {
        sqInt _return_value = integerObjectOf(crc);
        if (!failed()) popthenPush(3, _return_value);
    }
    return 0;
}

EXPORT(sqInt) primitiveIncludes(void) {
    sqInt _return_value = 0;
    if (!isIntegerObject(stackValue(0))) {
        primitiveFailFor(PrimErrBadArgument);
        return 0;
    }
    sqInt byte = stackIntegerValue(0);
    if (!isBytes(stackValue(1))) {
        primitiveFail();
        return 0;
    }
    char *text = (char *)firstIndexableField(stackValue(1));
    if (byte < 0 || byte > 255) {
        primitiveFailFor(PrimErrBadIndex);
        return 0;
    }
    sqInt limit = sizeOfSTArrayFromCPrimitive(text);
    for (sqInt index = 0; index < limit; index++) {
        if ((text[index] & 255) == byte) {
            if (!failed()) {
                _return_value = trueObject();
                if (!failed()) popthenPush(2, _return_value);
            }
            return 0;
        }
    }
    if (!failed()) {
        _return_value = falseObject();
        if (!failed()) popthenPush(2, _return_value);
    }
    return 0;
}

/* The same without SmartSyntax: answers a copy, back to front, of the bytes in the receiver's first field. */
EXPORT(sqInt) primitiveReversedField(void) {
    sqInt bytes = fetchPointerofObject(0, stackValue(0));
    if (!isBytes(bytes)) return primitiveFailFor(PrimErrBadReceiver);
    sqInt size = byteSizeOf(bytes);
    sqInt copy = instantiateClassindexableSize(classByteArray(), size);
    char *from = firstIndexableField(bytes);
    char *to = firstIndexableField(copy);
    for (sqInt index = 1; index <= size; index++) {
        to[size - index] = from[index - 1];
    }
    popthenPush(1, copy);
    return 0;
}

#ifdef SQUEAK_BUILTIN_PLUGIN
void *TextPlugin_exports[][3] = {
    {(void *)"TextPlugin", (void *)"getModuleName", (void *)getModuleName},
    {(void *)"TextPlugin", (void *)"primitiveChecksum\000\002", (void *)primitiveChecksum},
    {(void *)"TextPlugin", (void *)"primitiveIncludes\000\002", (void *)primitiveIncludes},
    {(void *)"TextPlugin", (void *)"primitiveReversedField\000\002", (void *)primitiveReversedField},
    {(void *)"TextPlugin", (void *)"setInterpreter", (void *)setInterpreter},
    {NULL, NULL, NULL}
};
#else
EXPORT(signed char) primitiveChecksumAccessorDepth = 2;
EXPORT(signed char) primitiveIncludesAccessorDepth = 2;
EXPORT(signed char) primitiveReversedFieldAccessorDepth = 2;
#endif
