#include <stdint.h>

typedef struct { float a; float b; float none[0]; } Tailed;
typedef union { double a; float none[0]; } Overlaid;
typedef union { double wide; float narrow[2]; } Floats;
typedef union { struct { uint8_t tag; double size; } circle; struct { uint8_t tag; float side; } square; } Shape;

double from_tailed(Tailed it) { return it.a + 10 * it.b; }
double from_overlaid(Overlaid it) { return it.a; }
double from_floats(Floats it, double other) { return it.wide != it.wide ? other : 0; }
double from_shape(Shape it) { return it.circle.tag + it.circle.size; }
Overlaid overlay(void) { return (Overlaid){6}; }
