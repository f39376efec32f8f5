/* Journals store these structs and numbers as they are. A change here is a new version of the
 * format, with a reader for the old one; tests/formats has a sample that also pins the fields. */
#include "check.h"
#include "journal/format.h"
#include "ledger/ledger.h"

#define SIZE(Struct, bytes) CHECK_EQUAL(sizeof(Struct), bytes)

int main(void)
{
    CHECK_EQUAL(JOURNAL_VERSION, 1);
    SIZE(JournalHeader, 48);
    SIZE(BatchHead, 16);
    SIZE(Event, 8);
    SIZE(CallEvent, 56);
    SIZE(BlockEvent, 56);
    SIZE(PieceEvent, 56);
    SIZE(ObjectEvent, 64);
    SIZE(KeyEvent, 24);
    SIZE(PoolEvent, 32);
    SIZE(ChargeEvent, 32);
    SIZE(ContextEvent, 24);
    SIZE(LevelEvent, 40);
    SIZE(Neighbour, 64);
    SIZE(NeighboursEvent, 1032);
    SIZE(AllocatorEvent, 72);
    SIZE(MomentEvent, 288);
    SIZE(MigrationEvent, 48);
    SIZE(SavedCall, 80);
    SIZE(SavedSite, 176);
    SIZE(Account, 1728);
    SIZE(BlockMap, 560);
    SIZE(SnapshotRow, 88);
    SIZE(Snapshot, 2032);
    SIZE(History, 92960);
    SIZE(StringsNote, 8);
    SIZE(StackFrame, 16);
    SIZE(StackNote, 16);
    SIZE(SiteNote, 24);

    /* The last of each list in version 1: more may follow it, but none come before. */
    CHECK_EQUAL(EVENT_MIGRATION, 14);
    CHECK_EQUAL(SAVED_SNAPSHOT, 35);
    CHECK_EQUAL(NOTE_SITE, 68);
    CHECK_EQUAL(SOURCE_POOL, 4);
    CHECK_EQUAL(OBJECT_GRAPH, 8);
    CHECK_EQUAL(LAST_CONTEXT_DESTROYED, 2);
    CHECK_EQUAL(MOMENT_MEMINFO, 4);
    CHECK_EQUAL(SITE_QUERY, 17);
    CHECK_EQUAL(BUCKET_UNATTRIBUTED, 6);
    CHECK_EQUAL(ITEM_PAGE_TABLES, 6);
    CHECK_EQUAL(ACCOUNT_ARRAY_HOLES, 33);
    return 0;
}
