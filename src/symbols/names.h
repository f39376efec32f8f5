/* Function names that stay the same from one build to the next. */
#ifndef CMT_SYMBOLS_NAMES_H
#define CMT_SYMBOLS_NAMES_H

#include "base/arena.h"

/* A demangled copy of `symbol`, without a version or the suffixes of the optimiser's clones. */
const char *cmt_function_name(Arena *arena, const char *symbol);

#endif
