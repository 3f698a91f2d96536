/* The shortest decimal that reads back to a double, quickly: a long run writes tens of millions. */
#ifndef WRITE_DECIMAL_H
#define WRITE_DECIMAL_H

#include "base/text.h"

/* In the form of number_exact. The value is finite; -0 is written as 0. */
void decimal_add(Text *text, double value);

#endif
