/* Where this process's report and journal go. Creating the journal is what claims the path.
 * Needs the recorder's lock: its buffers are static, as the program's threads may have small
 * stacks. */
#ifndef CMT_SESSION_DESTINATION_H
#define CMT_SESSION_DESTINATION_H

#include "journal/writer.h"

typedef struct {
    char report[PATH_MAX]; /* "-" is standard output */
    bool is_stream;        /* a second report would follow the first, not replace it */
    Journal journal;
} Destination;

/* Where the wanted place cannot be written, it says so and takes the temporary directory.
 * False, after a message, if that fails too. */
bool cmt_destination_claim(Destination *destination, Ledger *ledger);
/* Claims anew if the journal's file was deleted under the process. */
bool cmt_destination_mend(Destination *destination, Ledger *ledger);

#endif
