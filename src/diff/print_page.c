/* A review for people: the surroundings, the changes, the notes, then the gates. */
#include "diff/print.h"

#include <inttypes.h>
#include <string.h>

static const struct {
    const char *word;
    Tone tone;
} verdicts[] = {{"passed", TONE_GREEN}, {"CANNOT JUDGE", TONE_YELLOW}, {"FAILED", TONE_RED}};

const char *cmt_gate_option(Arena *arena, const Gate *gate)
{
    static const char *const options[] = {"--fail-above", "--max", "--fail-on"};
    return cmt_arena_printf(arena, "%s %s", options[gate->kind], gate->text);
}

static void print_title(Page *page, const Review *review)
{
    Arena *arena = page->screen.arena;
    const char *const *arguments = review->arguments;
    const char *title =
        cmt_review_is_diff(review)
            ? cmt_arena_printf(arena, "GPU memory from %s to %s", arguments[OLD], arguments[NEW])
            : cmt_arena_printf(arena, "GPU memory of %s", arguments[NEW]);
    if (review->gates.count > 0) {
        title = cmt_arena_printf(arena, "%s: %s", title, verdicts[cmt_review_verdict(review)].word);
    }
    cmt_page_heading(page, TONE_BOLD, title);
}

static void print_surroundings(Page *page, const Review *review)
{
    Arena *arena = page->screen.arena;
    static const TableColumn columns[] = {{"What", .shrinks = true},
                                          {"Old", .shrinks = true},
                                          {"New", .shrinks = true},
                                          {"Processes", .right = true}};
    Table table = {.screen = &page->screen,
                   .indent = 2,
                   .columns = columns,
                   .column_count = CMT_COUNT(columns)};
    size_t counts[AROUND_RUN + 1] = {0};
    size_t omitted = 0;
    CMT_EACH (change, review->surroundings) {
        if (change->kind > AROUND_CARD && counts[change->kind]++ >= review->top) {
            omitted++;
            continue;
        }
        cmt_table_cell(&table, TONE_PLAIN, change->name);
        for (int side = OLD; side < SIDES; side++) {
            cmt_table_cell(&table, TONE_PLAIN,
                           change->values[side] ? change->values[side] : "(none)");
        }
        cmt_table_cell(
            &table, TONE_DIM,
            review->jobs[NEW].processes.count > 1 ? cmt_grouped(change->process_count).text : NULL);
    }
    cmt_page_heading(page, TONE_BOLD,
                     table.cells.count ? "Changed around the program"
                                       : "Nothing changed around the program");
    cmt_page_table(page, &table);
    if (omitted > 0) {
        cmt_page_item(page, cmt_arena_printf(arena, "and %zu more", omitted));
    }
}

static void print_notes(Page *page, const Review *review)
{
    bool has_heading = false;
    for (const Notes *notes = review->notes; notes < review->notes + NOTE_KIND_COUNT; notes++) {
        if (notes->count > 0 && !has_heading) {
            cmt_page_heading(page, TONE_BOLD, "Notes");
            has_heading = true;
        }
        CMT_EACH (text, notes->first) {
            cmt_page_item(page, *text);
        }
        if (notes->count > notes->first.count) {
            cmt_page_item(page, cmt_arena_printf(page->screen.arena, "and %zu more like that",
                                                 notes->count - notes->first.count));
        }
    }
}

static size_t case_count(const Gate *gate)
{
    return gate->counts[VERDICT_PASSED] + gate->counts[VERDICT_CANNOT_JUDGE] +
           gate->counts[VERDICT_FAILED];
}

static const char *case_sentence(Arena *arena, const Review *review, const GateCase *judged)
{
    const Job *job = &review->jobs[NEW];
    if (judged->device == CMT_UNKNOWN) {
        return judged->message;
    }
    if (job->processes.count > 1) {
        return cmt_arena_printf(arena, "%s, device %" PRId64 ": %s", judged->process,
                                judged->device, judged->message);
    }
    return cmt_arena_printf(arena, "device %" PRId64 ": %s", judged->device, judged->message);
}

/* Every case that did not pass, or else the one nearest to the limit. */
void cmt_page_gate_cases(Page *page, const Review *review, const Gate *gate, bool with_causes)
{
    Arena *arena = page->screen.arena;
    size_t faulty = case_count(gate) - gate->counts[VERDICT_PASSED];
    size_t shown = faulty == 0 ? 1 : faulty < gate->gravest.count ? faulty : gate->gravest.count;
    for (size_t i = 0; i < shown; i++) {
        const GateCase *judged = &gate->gravest.items[i];
        cmt_page_item(page, case_sentence(arena, review, judged));
        if (i == 0 && with_causes) {
            cmt_page_sites(page, &judged->causes, 4, gate->kind == GATE_GROWTH);
        }
    }
    if (faulty > shown) {
        cmt_page_item(page, cmt_arena_printf(arena, "and %zu more", faulty - shown));
    }
}

static bool causes_stand_above(const Review *review, const Gate *gate)
{
    return gate->kind == GATE_GROWTH && gate->figure == FIGURE_USED && case_count(gate) == 1 &&
           (!gate->moment || strcmp(gate->moment, review->jobs[NEW].moment) == 0);
}

static void print_gate(Page *page, const Review *review, const Gate *gate)
{
    Arena *arena = page->screen.arena;
    Verdict verdict = cmt_gate_verdict(gate);
    const char *share =
        case_count(gate) > 1
            ? cmt_arena_printf(arena, " (%zu of %zu)", gate->counts[verdict], case_count(gate))
            : "";
    cmt_page_heading(page, verdicts[verdict].tone,
                     cmt_arena_printf(arena, "%s: %s%s", cmt_gate_option(arena, gate),
                                      verdicts[verdict].word, share));
    cmt_page_gate_cases(page, review, gate, !causes_stand_above(review, gate));
}

void cmt_page_review(Page *page, const Review *review)
{
    print_title(page, review);
    if (review->comparisons.count > 0) {
        print_surroundings(page, review);
        cmt_page_comparisons(page, review);
    }
    print_notes(page, review);
    CMT_EACH (gate, review->gates) {
        print_gate(page, review, gate);
    }
}

static void print_page(const Review *review, FILE *out, bool markdown)
{
    Arena arena = {0};
    cmt_page_review(&(Page){.screen = cmt_screen_open(&arena, out), .markdown = markdown}, review);
    cmt_arena_free(&arena);
}

void cmt_review_print_text(const Review *review, FILE *out)
{
    print_page(review, out, false);
}

void cmt_review_print_markdown(const Review *review, FILE *out)
{
    print_page(review, out, true);
}
