#include "check.h"
#include "cupti/ranges.h"

#define SECOND UINT64_C(1000000000)

static Ledger *ledger;
static Ranges ranges;
static uint64_t last_born;

static void add(uint64_t address, uint64_t bytes, uint64_t time)
{
    const Event *event =
        CMT_EVENT(ObjectEvent, EVENT_OBJECT, 0, .site = 1, .kind = OBJECT_MANAGED, .key = address,
                  .bytes = bytes, .born = ++last_born, .references = 1);
    CHECK(cmt_ledger_apply(ledger, event));
    CHECK(cmt_ranges_add(&ranges, ledger, (const ObjectEvent *)event, time));
}

static void release(uint64_t address)
{
    CHECK(cmt_ledger_apply(ledger, CMT_EVENT(KeyEvent, EVENT_RELEASE, 0, address, last_born)));
}

static uint64_t owner(uint64_t address, uint64_t time)
{
    const Range *range = cmt_ranges_find(&ranges, address, time);
    return range ? range->born : 0;
}

/* Each round lays one stretch out anew, and all questions come after the last. */
static void late_questions_find_the_owner_of_their_time(void)
{
    enum {
        ROUNDS = 40,
        PAGES = 600,
        BASE = 777 * MANAGED_PAGE
    };
    static uint64_t owners[ROUNDS][PAGES];
    uint64_t seed = 1;
    for (uint64_t round = 0; round < ROUNDS; round++) {
        uint64_t time = (2 * round + 1) * SECOND;
        for (uint64_t page = 0, pages = 0; page < PAGES; page += pages + random_below(&seed, 3)) {
            pages = 1 + random_below(&seed, UINT64_C(1) << random_below(&seed, 9));
            pages = pages < PAGES - page ? pages : PAGES - page;
            uint64_t address = BASE + page * MANAGED_PAGE;
            add(address, pages * MANAGED_PAGE - random_below(&seed, MANAGED_PAGE), time);
            release(address);
            cmt_ranges_note_free(&ranges, address, time + SECOND);
            for (uint64_t i = 0; i < pages; i++) {
                owners[round][page + i] = last_born;
            }
        }
    }
    for (uint64_t round = 0; round < ROUNDS; round++) {
        uint64_t time = (2 * round + 1) * SECOND;
        for (uint64_t page = 0; page < PAGES; page++) {
            uint64_t address = BASE + page * MANAGED_PAGE + random_below(&seed, MANAGED_PAGE);
            CHECK_EQUAL(owner(address, time + SECOND / 2), owners[round][page]);
            CHECK_EQUAL(owner(address, time - CLOCK_SLACK_NS / 2), owners[round][page]);
            CHECK_EQUAL(owner(address, time + SECOND + SECOND / 2), 0);
        }
    }
}

static void the_freed_are_bounded_and_the_live_stay(void)
{
    const uint64_t kept = UINT64_C(1) << 40, reused = UINT64_C(1) << 41, start = 1000 * SECOND;
    add(kept, UINT64_C(80) << 30, start);
    uint64_t first = last_born;
    for (uint64_t i = 1; i <= 6 * RECENT_RANGES; i++) {
        add(reused, 512, start + i * SECOND);
        release(reused);
        CHECK(ranges.count <= 2 * (RECENT_RANGES + 2));
    }
    uint64_t oldest_sure = 5 * RECENT_RANGES + 1;
    CHECK_EQUAL(owner(reused, start + oldest_sure * SECOND), first + oldest_sure);
    CHECK_EQUAL(owner(reused, start + SECOND), 0);
    CHECK_EQUAL(owner(kept + (UINT64_C(80) << 30) - 1, start + SECOND), first);
}

int main(void)
{
    ledger = cmt_ledger_new();
    CHECK(cmt_ledger_apply(ledger, CMT_EVENT(SiteNote, NOTE_SITE, 0, .kind = SITE_MANAGED)));
    late_questions_find_the_owner_of_their_time();
    the_freed_are_bounded_and_the_live_stay();
    return 0;
}
