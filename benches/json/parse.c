/* The twin of parse.sysmel: recursive descent into hash tables that keep their order, growing arrays and strings. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum { NIL, BOOLEAN, INTEGER, FLOAT, STRING, ARRAY, OBJECT } Kind;
typedef struct { size_t size; char bytes[]; } String;
typedef struct { Kind kind; union { int64_t integer; double real; String *string; struct Array *array; struct Object *object; }; } Value;
typedef struct Array { size_t size, capacity; Value *items; } Array;
typedef struct { uint32_t hash; String *key; Value value; } Entry;
/* `slots` follows the entries in one block. Each is 0, or one more than an entry's index. */
typedef struct Object { size_t size, capacity; Entry *entries; uint32_t *slots; } Object;

static void release(Value value) {
    if (value.kind == STRING) free(value.string);
    if (value.kind == ARRAY) {
        for (size_t i = 0; i < value.array->size; i++) release(value.array->items[i]);
        free(value.array->items);
        free(value.array);
    }
    if (value.kind == OBJECT) {
        for (size_t i = 0; i < value.object->size; i++) {
            free(value.object->entries[i].key);
            release(value.object->entries[i].value);
        }
        free(value.object->entries);
        free(value.object);
    }
}

static uint32_t *slot_for(Object *object, uint32_t hash, const String *key) {
    size_t mask = object->capacity * 2 - 1;
    for (size_t slot = hash & mask;; slot = (slot + 1) & mask) {
        if (!object->slots[slot]) return &object->slots[slot];
        Entry *entry = &object->entries[object->slots[slot] - 1];
        if (entry->hash == hash && entry->key->size == key->size && !memcmp(entry->key->bytes, key->bytes, key->size))
            return &object->slots[slot];
    }
}

static void put(Object *object, String *key, Value value) {
    if (object->size == object->capacity) {
        object->capacity = object->capacity ? object->capacity * 2 : 4;
        object->entries = realloc(object->entries, object->capacity * (sizeof(Entry) + 2 * sizeof(uint32_t)));
        object->slots = memset(object->entries + object->capacity, 0, object->capacity * 2 * sizeof(uint32_t));
        for (size_t i = 0; i < object->size; i++) *slot_for(object, object->entries[i].hash, object->entries[i].key) = i + 1;
    }
    uint32_t hash = 0x811C9DC5;
    for (size_t i = 0; i < key->size; i++) hash = (hash ^ (unsigned char)key->bytes[i]) * 16777619;
    uint32_t *slot = slot_for(object, hash, key);
    if (*slot) {
        free(key);
        release(object->entries[*slot - 1].value);
        object->entries[*slot - 1].value = value;
    } else {
        object->entries[object->size] = (Entry){hash, key, value};
        *slot = ++object->size;
    }
}

static const char *at;

static void require(int condition) {
    if (!condition) exit(1);
}

static void spaces(void) {
    while (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t') at++;
}

static int token(char wanted) {
    if (*at != wanted) return 0;
    at++;
    spaces();
    return 1;
}

static uint32_t unit(void) {
    uint32_t code = 0;
    for (int i = 0; i < 4; i++, at++) {
        int is_digit = *at >= '0' && *at <= '9', letter = *at | 32;
        require(is_digit || (letter >= 'a' && letter <= 'f'));
        code = code * 16 + (is_digit ? *at - '0' : letter - 'a' + 10);
    }
    return code;
}

static char *unescape(char *out) {
    static const char from[] = "\"\\/nrtbf", to[] = "\"\\/\n\r\t\b\f";
    const char *known = strchr(from, *at++);
    if (known) return *out = to[known - from], out + 1;
    require(at[-1] == 'u');
    uint32_t code = unit();
    if (code >> 10 == 0x36 && at[0] == '\\' && at[1] == 'u') at += 2, code = ((code & 0x3FF) << 10) + (unit() & 0x3FF) + 0x10000;
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = more ? (0xFF80 >> more | code >> 6 * more) : code;
    while (more--) *out++ = 0x80 | (code >> 6 * more & 0x3F);
    return out;
}

static String *string(void) {
    require(*at++ == '"');
    const char *end = at;
    int has_escape = 0;
    for (; *end != '"'; end++) {
        if (*end == '\\') has_escape = 1, end++;
        require((unsigned char)*end >= ' ');
    }
    String *result = malloc(sizeof(String) + (end - at));
    char *out = result->bytes;
    if (!has_escape) memcpy(out, at, end - at), out += end - at, at = end;
    while (at < end) {
        if (*at == '\\') at++, out = unescape(out);
        else *out++ = *at++;
    }
    result->size = out - result->bytes;
    at++;
    return result;
}

static uint64_t digits(void) {
    uint64_t value = 0;
    require(*at >= '0' && *at <= '9');
    while (*at >= '0' && *at <= '9') value = value * 10 + (*at++ - '0');
    return value;
}

static Value number(void) {
    const char *start = at;
    at += *at == '-';
    uint64_t whole = *at == '0' ? (at++, 0) : digits();
    if (*at != '.' && (*at | 32) != 'e') return (Value){INTEGER, .integer = *start == '-' ? -whole : whole};
    if (*at == '.') at++, digits();
    if ((*at | 32) == 'e') at += 1 + (at[1] == '+' || at[1] == '-'), digits();
    return (Value){FLOAT, .real = strtod(start, NULL)};
}

static Value element(void) {
    Value value = {NIL};
    if (*at == '"') value = (Value){STRING, .string = string()};
    else if (token('{')) {
        value = (Value){OBJECT, .object = calloc(1, sizeof(Object))};
        if (*at != '}') do {
            String *key = string();
            spaces();
            require(token(':'));
            put(value.object, key, element());
        } while (token(','));
        require(*at++ == '}');
    } else if (token('[')) {
        Array *array = calloc(1, sizeof(Array));
        if (*at != ']') do {
            if (array->size == array->capacity) {
                array->capacity = array->capacity ? array->capacity * 2 : 4;
                array->items = realloc(array->items, array->capacity * sizeof(Value));
            }
            array->items[array->size++] = element();
        } while (token(','));
        require(*at++ == ']');
        value = (Value){ARRAY, .array = array};
    } else if (!strncmp(at, "true", 4)) at += 4, value = (Value){BOOLEAN, .integer = 1};
    else if (!strncmp(at, "false", 5)) at += 5, value = (Value){BOOLEAN, .integer = 0};
    else if (!strncmp(at, "null", 4)) at += 4;
    else value = number();
    spaces();
    return value;
}

static Value parse(const char *text) {
    at = text;
    spaces();
    Value value = element();
    require(!*at);
    return value;
}

static uint32_t digest(Value value) {
    uint32_t sum = 1;
    if (value.kind == OBJECT) for (size_t i = 0; i < value.object->size; i++) {
        sum = sum * 31 + digest((Value){STRING, .string = value.object->entries[i].key});
        sum = sum * 31 + digest(value.object->entries[i].value);
    }
    if (value.kind == ARRAY) for (size_t i = 0; i < value.array->size; i++) sum = sum * 31 + digest(value.array->items[i]);
    if (value.kind == STRING) for (size_t i = 0; i < value.string->size; i++) sum = sum * 31 + (unsigned char)value.string->bytes[i];
    if (value.kind == INTEGER || value.kind == FLOAT || (value.kind == BOOLEAN && value.integer)) sum = sum * 31 + (uint32_t)value.integer;
    return sum;
}

int main(int count, char **arguments) {
    static char text[1 << 24];
    FILE *file = count > 1 ? fopen(arguments[1], "rb") : NULL;
    require(file && fread(text, 1, sizeof text - 1, file) > 0);
    for (int round = 0; round < 39; round++) release(parse(text));
    printf("%u\n", digest(parse(text)));
    return 0;
}
