/* Users' text (paths, symbols, marks) made safe to store and to print. */
#ifndef CMT_TEXT_H
#define CMT_TEXT_H

#include "base/arena.h"

/* `bytes` as valid UTF-8: a byte that is not becomes the four characters \xNN. NULL stays NULL. */
const char *cmt_text_utf8(Arena *arena, const char *bytes);
/* The same, with control and text-direction characters spelled out too, so that it can neither
 * drive a terminal nor break a line. NULL becomes "". */
const char *cmt_text_printable(Arena *arena, const char *bytes);

#endif
