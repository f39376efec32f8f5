/* The subscription and its buffers. CUPTI calls back with its own locks held, and the callbacks
 * take the recorder's; so CUPTI, like the driver, is never called under the recorder's lock. */
#include "cupti/cupti.h"

#include "base/arena.h"
#include "base/settings.h"
#include "cupti/records.h"
#include "meter/driver.h"
#include "session/process.h"
#include "session/recorder.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>

enum {
    /* Small, so that records come soon after what they tell of. */
    BUFFER_SIZE = 64 << 10,
    MOST_BUFFERS = 1024,
};

static Cupti cupti;
static atomic_bool is_on, counts_migrations;
/* Those that CUPTI holds. */
static uint8_t *_Atomic buffers[MOST_BUFFERS];

static bool replace_buffer(uint8_t *old, uint8_t *new) // NOLINT(readability-non-const-parameter)
{
    for (size_t i = 0; i < MOST_BUFFERS; i++) {
        uint8_t *expected = old;
        if (buffers[i] == old && atomic_compare_exchange_strong(&buffers[i], &expected, new)) {
            return true;
        }
    }
    return false;
}

/* Given none, CUPTI drops records and counts them. */
static void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    int saved_errno = errno;
    *buffer = malloc(BUFFER_SIZE);
    if (*buffer && !replace_buffer(NULL, *buffer)) {
        free(*buffer);
        *buffer = NULL;
    }
    *size = *buffer ? BUFFER_SIZE : 0;
    *most_records = 0;
    errno = saved_errno;
}

static void take_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t filled)
{
    (void)size;
    /* It may be from a tool that was there first and did not subscribe. */
    if (!buffer || !replace_buffer(buffer, NULL)) {
        return;
    }
    int saved_errno = errno;
    bool was_inside = cmt_is_inside;
    cmt_is_inside = true;
    const uint32_t *record = NULL;
    while (filled > 0 && cupti.cuptiActivityGetNextRecord(buffer, filled, &record) == 0) {
        cmt_records_take(record);
    }
    size_t dropped = 0;
    if (cupti.cuptiActivityGetNumDroppedRecords(context, stream, &dropped) == 0 && dropped > 0) {
        cmt_records_note_loss();
    }
    free(buffer);
    cmt_is_inside = was_inside;
    errno = saved_errno;
}

static void see_driver_call(void *data, int domain, uint32_t id, const ApiCall *call)
{
    (void)data, (void)id;
    if (cmt_is_inside && domain == DOMAIN_DRIVER_API) {
        cmt_records_note_hooked(call->correlation);
    }
}

static const char *result_name(int result)
{
    const char *name = NULL;
    return cupti.cuptiGetResultString(result, &name) == 0 && name ? name : "an unknown error";
}

static int start_audit(void)
{
    void *subscriber = NULL;
    int result = cupti.cuptiSubscribe(&subscriber, see_driver_call, NULL);
    if (result) {
        return result;
    }
    result = cupti.cuptiEnableDomain(1, subscriber, DOMAIN_DRIVER_API);
    result = result ? result : cupti.cuptiActivityRegisterCallbacks(give_buffer, take_buffer);
    result = result ? result : cupti.cuptiActivityEnable(RECORD_MEMORY);
    if (result) {
        cupti.cuptiUnsubscribe(subscriber);
    }
    return result;
}

static void start_counters(void)
{
    CounterSetting settings[] = {
        {SCOPE_ALL_DEVICES, COUNTER_TO_DEVICE, .enable = 1},
        {SCOPE_ALL_DEVICES, COUNTER_TO_HOST, .enable = 1},
        {SCOPE_ALL_DEVICES, COUNTER_CPU_FAULT, .enable = 1},
        {SCOPE_ALL_DEVICES, COUNTER_GPU_FAULTS, .enable = 1},
    };
    int result = cupti.cuptiActivityConfigureUnifiedMemoryCounter(settings, CMT_COUNT(settings));
    result = result ? result : cupti.cuptiActivityEnable(RECORD_COUNTER);
    counts_migrations = result == 0;
    if (result) {
        cmt_complain("CUPTI cannot count migrations here (%s); its audit goes on",
                     result_name(result));
    }
}

/* Returns the report's word for how it went. */
static const char *start(void)
{
    int version = 0;
    if (!CMT_ASK(cuDriverGetVersion, &version) || !cmt_cupti_open(&cupti, version / 1000)) {
        cmt_complain("going on without CUPTI: found no libcupti for this driver; add its folder to "
                     "LD_LIBRARY_PATH, or set CUDA_HOME");
        return "absent";
    }
    int result = start_audit();
    if (result == RESULT_TAKEN) {
        cmt_complain("going on without CUPTI: another tool has it");
        return "taken";
    }
    if (result) {
        cmt_complain("going on without CUPTI: it would not start (%s)", result_name(result));
        return "absent";
    }
    start_counters();
    is_on = true;
    return "on";
}

void cmt_cupti_start(void)
{
    if (!cmt_setting_is_on("CUMEMTRACE_CUPTI")) {
        return;
    }
    /* The threads that CUPTI starts inherit this mask, and must not take the program's signals. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const char *status = start();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (cmt_recorder_lock()) {
        cmt_record_fact(0, "cupti", "%s", status);
        if (counts_migrations) {
            cmt_record_fact(0, "cupti_counts_migrations", "1");
        }
        cmt_recorder_unlock();
    }
}

uint64_t cmt_cupti_time(void)
{
    uint64_t time = 0;
    return counts_migrations && cupti.cuptiGetTimestamp(&time) == 0 ? time : 0;
}

void cmt_cupti_flush(bool for_report)
{
    if (!is_on) {
        return;
    }
    /* Cancelled in there, the thread would keep CUPTI's locks. */
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    cupti.cuptiActivityFlushAll(FLUSH_FORCED);
    pthread_setcancelstate(cancel_state, NULL);
    cmt_records_store_audit(for_report);
}
