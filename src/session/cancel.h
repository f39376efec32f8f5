#ifndef CMT_SESSION_CANCEL_H
#define CMT_SESSION_CANCEL_H

#include <pthread.h>

static inline int cmt_hold_cancellation(void)
{
    int state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    return state;
}

static inline void cmt_restore_cancellation(const int *state)
{
    pthread_setcancelstate(*state, NULL);
}

/* To the end of the block. Any file operation can cancel a thread, which would then die where the
 * program does not expect it, perhaps with the recorder's lock. */
#define CMT_NOT_CANCELLABLE                                                                        \
    __attribute__((cleanup(cmt_restore_cancellation), unused)) const int cancel_state =            \
        cmt_hold_cancellation()

#endif
