/* A damaged journal must be refused with a message, or give a report that can be written, read and
 * shown. An input is the events of one batch; it gets a true checksum, to reach the ledger.
 *
 * As a test, this mutates random programs from a fixed seed; given a folder, it only writes those
 * there. For libFuzzer, build it with clang, -DCMT_LIBFUZZER and
 * -fsanitize=fuzzer,address,undefined, and start from that folder. */
#include "journal/format.h"
#include "ledgers.h"
#include "script.h"
#include "view/view.h"

static size_t accepted;

static void use(const Replay *replay)
{
    Report report = {0};
    Report again = {0};
    cmt_compose(&report, replay);
    CHECK(cmt_report_write(&report, scratch_file()));
    const char *failure = cmt_report_read(&again, scratch_file());
    CHECK_TEXT(failure ? failure : "", "");
    Screen screen = {.out = fopen("/dev/null", "we"), .arena = &report.arena, .width = 80};
    cmt_view_report(&screen, &report, &(ViewOptions){.all = true});
    cmt_view_report(&screen, &report, &(ViewOptions){.moment = "exit", .height = 20});
    fclose(screen.out);
    cmt_report_free(&again);
    cmt_report_free(&report);
}

static void try_journal(const void *bytes, size_t size)
{
    Arena arena = {0};
    Replay replay = {0};
    if (!cmt_journal_replay_bytes(&arena, bytes, size, &replay)) {
        accepted++;
        use(&replay);
        cmt_ledger_free(replay.ledger);
    }
    cmt_arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    uint32_t words = (uint32_t)(size / 8);
    size_t segment_size = sizeof(BatchHead) + (size_t)words * 8;
    JournalHeader *header = calloc(1, JOURNAL_HEADER_SIZE + segment_size);
    CHECK(header);
    BatchHead *batch = (BatchHead *)((char *)header + JOURNAL_HEADER_SIZE);
    const uint64_t *events = memcpy(batch + 1, bytes, (size_t)words * 8);
    Checksum checksum = {0};
    for (uint32_t i = 0; i < words; i++) {
        cmt_checksum_add(&checksum, events[i]);
    }
    *batch = (BatchHead){words, 2, cmt_batch_check(checksum, words, 2)};
    *header = (JournalHeader){JOURNAL_MAGIC, JOURNAL_VERSION, .segment_size = segment_size,
                              .commit = cmt_commit_word((uint32_t)(segment_size / 8), 2)};
    /* The batch's own first words serve as a damaged header, now and then. */
    if (words >= 3 && checksum.sum % 16 == 0) {
        header->segment_size = events[checksum.sum_of_sums % words];
        header->commit = events[words - 1];
        header->stopped = events[words - 2];
    }
    try_journal(header, JOURNAL_HEADER_SIZE + segment_size);
    free(header);
    return 0;
}

#ifndef CMT_LIBFUZZER
typedef struct {
    Ledger *ledger;
    Arena arena;
    CMT_LIST(uint64_t) words;
    CMT_LIST(size_t) starts; /* of the events */
} Input;

static void append(void *target, const Event *event)
{
    Input *input = target;
    *CMT_PUSH(&input->arena, input->starts) = input->words.count;
    for (size_t at = 0; at < event->size; at += 8) {
        memcpy(CMT_PUSH(&input->arena, input->words), (const char *)event + at, 8);
    }
}

static void apply_and_append(void *input, const Event *event)
{
    apply_to(((Input *)input)->ledger, event);
    append(input, event);
}

/* An odd seed's starts with a checkpoint. */
static Input make_input(uint64_t seed)
{
    static Script script;
    Input input = {.ledger = cmt_ledger_new()};
    script_start(&script, seed, apply_and_append, &input);
    for (int step = 0; step < 80; step++) {
        script_step(&script);
        if (step == 60 && seed % 2) {
            input.words.count = input.starts.count = 0;
            cmt_ledger_checkpoint(input.ledger, append, &input);
        }
    }
    cmt_ledger_free(input.ledger);
    return input;
}

/* By event, and near its start: a checkpoint is mostly the zeros of unused room. */
static void mutate(uint64_t *words, const Input *input, uint64_t *seed)
{
    static const uint64_t values[] = {0,          1,         2,         4097,          INT32_MAX,
                                      UINT32_MAX, INT64_MAX, INT64_MIN, INT64_MAX / 2, UINT64_MAX};
    size_t start = input->starts.items[random_below(seed, input->starts.count)];
    size_t size = ((const Event *)&input->words.items[start])->size / 8;
    size_t at = start + random_below(seed, size > 600 ? 600 : size);
    uint64_t value = values[random_below(seed, CMT_COUNT(values))];
    switch (random_below(seed, 4)) {
    case 0:
        words[at] ^= UINT64_C(1) << random_below(seed, 64);
        break;
    case 1:
        words[at] = words[random_below(seed, input->words.count)];
        break;
    case 2:
        memcpy((char *)&words[at] + 4 * random_below(seed, 2), &value, 4);
        break;
    default:
        words[at] = value;
    }
}

static void save(const Input *input, const char *folder, uint64_t number)
{
    Arena arena = {0};
    FILE *file = fopen(cmt_arena_printf(&arena, "%s/%d", folder, (int)number), "we");
    CHECK(file && fwrite(input->words.items, 8, input->words.count, file) && fclose(file) == 0);
    cmt_arena_free(&arena);
}

int main(int argc, char **argv)
{
    enum {
        INPUTS = 8,
        ROUNDS = 100,
    };
    for (uint64_t number = 1, seed = 1; number <= INPUTS; number++) {
        Input input = make_input(number);
        size_t size = input.words.count * 8;
        uint64_t *words = cmt_arena_alloc(&input.arena, size, 1);
        if (argc > 1) {
            save(&input, argv[1], number);
        }
        for (int round = 0; argc == 1 && round < ROUNDS; round++) {
            memcpy(words, input.words.items, size);
            for (int i = 0; i <= round % 6; i++) {
                mutate(words, &input, &seed);
            }
            LLVMFuzzerTestOneInput((const uint8_t *)words, size);
        }
        cmt_arena_free(&input.arena);
    }
    CHECK(argc > 1 || (accepted > INPUTS * ROUNDS / 10 && accepted < INPUTS * ROUNDS * 9 / 10));
    return 0;
}
#endif
