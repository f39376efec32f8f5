#include "diff/sites.h"

#include "diff/order.h"
#include "report/query.h"

/* What holdings are paired by, in turn. A stripped binary has keys of its own, and may even hide
 * which runtime call it made. */
typedef enum {
    BY_KEY,
    BY_LIBRARY_AND_API,
    BY_LIBRARY,
} Likeness;

typedef struct {
    const char *traits[3]; /* equal within a group */
    const Report *report;
    const ReportSite *site;
    const ReportHolding *holding;
    int side;
    int64_t bytes; /* of the figure */
} Member;
typedef CMT_LIST(Member) MemberList;

typedef struct {
    SiteChange change;
    Member namesake;
} Group;

typedef struct {
    Arena scratch;
    Figure figure;
    CMT_LIST(Group) groups;
} Matcher;

static int compare_traits(const Member *left, const Member *right)
{
    int order = 0;
    for (size_t i = 0; i < CMT_COUNT(left->traits) && !order; i++) {
        order = cmt_order_texts(left->traits[i], right->traits[i]);
    }
    return order;
}

static int by_traits_then_size(const void *left_item, const void *right_item)
{
    const Member *left = left_item;
    const Member *right = right_item;
    int order = compare_traits(left, right);
    order = order ? order : CMT_ORDER(right->bytes, left->bytes);
    order = order ? order : CMT_ORDER(left->side, right->side);
    return order ? order : CMT_ORDER(left->site->id, right->site->id);
}

static void set_traits(Member *member, Likeness likeness)
{
    const ReportSite *site = member->site;
    /* A stripped copy of the program often has another name. */
    bool in_program = cmt_order_texts(site->library, member->report->process.program) == 0;
    member->traits[0] = likeness == BY_KEY ? site->key : in_program ? "" : site->library;
    member->traits[1] = likeness == BY_KEY ? NULL : site->kind;
    member->traits[2] = likeness == BY_LIBRARY_AND_API ? site->api : NULL;
}

static const ReportFrame *location_of(const Member *member)
{
    int64_t location = member->site->location;
    return location == CMT_UNKNOWN ? NULL : &member->report->frames.items[location];
}

static int64_t line_of(const Member *member)
{
    const ReportFrame *frame = location_of(member);
    return frame ? frame->line : CMT_UNKNOWN;
}

static bool lacks_symbols(const Member *member)
{
    const ReportFrame *frame = location_of(member);
    return member->site->api && (!frame || !frame->function);
}

/* Line numbers cannot say which member changed, as lines move. One that has a twin of its size on
 * the other side did not; of the rest, the largest on the new side names the group. */
static void choose_namesake(Group *group, const Member *members, size_t count)
{
    const Member *largest[SIDES] = {NULL, NULL};
    bool several_lines[SIDES] = {false, false};
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t twins[SIDES] = {0, 0};
        for (; end < count && members[end].bytes == members[first].bytes; end++) {
            twins[members[end].side]++;
        }
        if (twins[OLD] != twins[NEW]) {
            int side = twins[NEW] > twins[OLD] ? NEW : OLD;
            const Member *of_side = &members[side == NEW ? first + twins[OLD] : first];
            for (size_t i = twins[!side]; i < twins[side]; i++) {
                largest[side] = largest[side] ? largest[side] : &of_side[i];
                several_lines[side] |= line_of(largest[side]) != line_of(&of_side[i]);
            }
        }
    }
    int side = largest[NEW] ? NEW : OLD;
    group->namesake = largest[side] ? *largest[side] : members[count - 1];
    group->change.has_other_lines = several_lines[side];
}

static void add_group(Matcher *matcher, const Member *members, size_t count, Likeness likeness)
{
    Group group = {.change.by_library = likeness != BY_KEY};
    SiteChange *change = &group.change;
    for (const Member *member = members; member < members + count; member++) {
        change->present[member->side] = true;
        change->bytes[member->side] += member->bytes;
        change->live_count[member->side] += member->holding->live_count;
        for (Bucket bucket = 0; bucket < BUCKET_COUNT; bucket++) {
            int64_t bytes = member->holding->bytes[bucket];
            change->bucket_changes[bucket] += member->side == NEW ? bytes : -bytes;
        }
    }
    bool changed = change->bytes[OLD] != change->bytes[NEW];
    for (Bucket bucket = 0; bucket < BUCKET_COUNT; bucket++) {
        changed |= matcher->figure == FIGURE_USED && change->bucket_changes[bucket] != 0;
    }
    if (changed) {
        choose_namesake(&group, members, count);
        *CMT_PUSH(&matcher->scratch, matcher->groups) = group;
    }
}

static void sort_by(MemberList *members, Likeness likeness)
{
    CMT_EACH (member, *members) {
        set_traits(member, likeness);
    }
    CMT_SORT(*members, by_traits_then_size);
}

/* Groups the members that have their like on the other side, or with `all` every one, and leaves
 * the rest in the list. */
static void pair_members(Matcher *matcher, MemberList *members, Likeness likeness, bool all)
{
    sort_by(members, likeness);
    size_t count = members->count;
    Member *items = members->items;
    members->count = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        bool present[SIDES] = {false, false};
        bool may_pair = likeness == BY_KEY;
        for (; end < count && compare_traits(&items[first], &items[end]) == 0; end++) {
            present[items[end].side] = true;
            may_pair |= lacks_symbols(&items[end]);
        }
        if (all || (may_pair && present[OLD] && present[NEW])) {
            add_group(matcher, items + first, end - first, likeness);
        } else {
            memmove(items + members->count, items + first, (end - first) * sizeof *items);
            members->count += end - first;
        }
    }
}

static void add_members(Matcher *matcher, MemberList *members, const Account *account, int side)
{
    const ReportSnapshot *snapshot = cmt_account_snapshot(account);
    for (size_t i = 0; snapshot && i < snapshot->sites.count; i++) {
        const ReportHolding *holding = &snapshot->sites.items[i];
        const ReportSite *site = &account->report->sites.items[holding->site];
        int64_t bytes = cmt_holding_figures(holding, site->kind).bytes[matcher->figure];
        *CMT_PUSH(&matcher->scratch, *members) = (Member){.report = account->report,
                                                          .site = site,
                                                          .holding = holding,
                                                          .side = side,
                                                          .bytes = bytes};
    }
}

/* In a report as written there is none, but one may have been trimmed since. */
static void add_remainder(Matcher *matcher, const Account accounts[SIDES], MemberList members)
{
    SiteChange rest = {.label = "(no site)", .line = CMT_UNKNOWN, .present = {true, true}};
    for (int side = OLD; side < SIDES; side++) {
        rest.bytes[side] = cmt_account_figures(&accounts[side]).bytes[FIGURE_USED];
    }
    if (cmt_change(rest.bytes[OLD], rest.bytes[NEW]) == CMT_UNKNOWN) {
        return;
    }
    CMT_EACH (member, members) {
        rest.bytes[member->side] -= member->bytes;
    }
    if (rest.bytes[OLD] != rest.bytes[NEW]) {
        CMT_PUSH(&matcher->scratch, matcher->groups)->change = rest;
    }
}

static int by_largest_change(const void *left_item, const void *right_item)
{
    const Group *left = left_item;
    const Group *right = right_item;
    int64_t left_change = left->change.bytes[NEW] - left->change.bytes[OLD];
    int64_t right_change = right->change.bytes[NEW] - right->change.bytes[OLD];
    int order = CMT_ORDER(cmt_magnitude(right_change), cmt_magnitude(left_change));
    order = order ? order : CMT_ORDER(right_change, left_change);
    return order ? order : compare_traits(&left->namesake, &right->namesake);
}

static SiteChange named_change(Arena *arena, Arena *scratch, const Group *group)
{
    SiteChange change = group->change;
    const ReportSite *site = group->namesake.site;
    if (site) {
        const ReportFrame *frame = location_of(&group->namesake);
        change.key = cmt_arena_text(arena, site->key);
        change.api = cmt_arena_text(arena, site->api);
        change.kind = cmt_arena_text(arena, site->kind);
        change.library = cmt_arena_text(arena, site->library);
        change.label =
            cmt_arena_text(arena, cmt_site_label(scratch, group->namesake.report, site->id));
        change.function = cmt_arena_text(arena, frame ? frame->function : NULL);
        change.file = cmt_arena_text(arena, frame ? frame->file : NULL);
        change.line = line_of(&group->namesake);
    }
    return change;
}

SiteChanges cmt_site_changes(Arena *arena, const Account accounts[SIDES], Figure figure,
                             size_t most)
{
    Matcher matcher = {.figure = figure};
    MemberList members = {0};
    for (int side = OLD; side < SIDES; side++) {
        add_members(&matcher, &members, &accounts[side], side);
    }
    if (figure == FIGURE_USED) {
        add_remainder(&matcher, accounts, members);
    }
    for (Likeness likeness = BY_KEY; likeness <= BY_LIBRARY; likeness++) {
        pair_members(&matcher, &members, likeness, false);
    }
    pair_members(&matcher, &members, BY_KEY, true);
    CMT_SORT(matcher.groups, by_largest_change);

    SiteChanges changes = {.figure = figure};
    CMT_EACH (group, matcher.groups) {
        if (changes.largest.count < most) {
            *CMT_PUSH(arena, changes.largest) = named_change(arena, &matcher.scratch, group);
        } else {
            changes.omitted_count++;
            changes.omitted_bytes += group->change.bytes[NEW] - group->change.bytes[OLD];
        }
    }
    cmt_arena_free(&matcher.scratch);
    return changes;
}
