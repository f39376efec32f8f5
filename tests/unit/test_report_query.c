#include "check.h"
#include "report/query.h"

static void functions_are_shortened(Arena *arena)
{
    static const char *const names[][2] = {
        {"main", "main"},
        {"<module>", "<module>"},
        {"Net.forward.<locals>.<lambda>", "Net.forward.<locals>.<lambda>"},
        {"void at::fill<float, ((3)>(2)), (1)<(2)>(at::Tensor const&)", "at::fill"},
        {"std::vector<int, std::allocator<int> >::size() const", "std::vector::size"},
        {"char const* construct<int>(void (*)(int))", "construct"},
        {"(anonymous namespace)::load(int) [clone .cold]", "(anonymous namespace)::load"},
        {"run(int)::{lambda(int)#1}::operator()(int) const &", "run::{lambda#1}::operator()"},
        {"Log& operator<< <int>(Log&, int)", "operator<<"},
        {"operator new[](unsigned long)", "operator new[]"},
        {"name[abi:cxx11]()", "name"},
        {"operators<int>(int)", "operators"},
        {"((", "(("},
    };
    for (size_t i = 0; i < CMT_COUNT(names); i++) {
        CHECK_TEXT(cmt_short_function(arena, names[i][0]), names[i][1]);
    }
}

static void frames_are_labelled(Arena *arena)
{
    ReportFrame frames[] = {{.function = "step", .file = "/a/train.py", .line = 41},
                            {.function = "main", .offset = 0x11c4},
                            {.offset = 0x2a10},
                            {.module = CMT_UNKNOWN}};
    Report report = {.frames = {frames, 4, 4}, .modules = {&(ReportModule){"/b/app", NULL}, 1, 1}};
    CHECK_TEXT(cmt_frame_label(arena, &report, 0), "train.py:41 in step");
    CHECK_TEXT(cmt_frame_label(arena, &report, 1), "main (app+0x11c4)");
    CHECK_TEXT(cmt_frame_label(arena, &report, 2), "app+0x2a10");
    CHECK_TEXT(cmt_frame_label(arena, &report, 3), "(unknown code)");
}

static void the_last_moment_of_a_name_counts(void)
{
    ReportSnapshot snapshots[] = {{.kind = "mark", .name = "step"},
                                  {.kind = "oom"},
                                  {.kind = "mark", .name = "step"},
                                  {.kind = "oom"},
                                  {.kind = "mark"}};
    ReportDevice device = {.snapshots = {snapshots, 5, 5}};
    CHECK(cmt_device_moment(&device, "step") == &snapshots[2]);
    CHECK(cmt_device_moment(&device, "oom") == &snapshots[3]);
    CHECK(cmt_device_moment(&device, "exit") == &device.exit);
    CHECK(!cmt_device_moment(&device, "mark"));
}

static void a_mark_may_hold_an_at_sign(Arena *arena)
{
    const char *moment = NULL;
    CHECK_TEXT(cmt_split_moment(arena, "/dev/null@loss@1/2", &moment), "/dev/null");
    CHECK_TEXT(moment, "loss@1/2");
    CHECK_TEXT(cmt_split_moment(arena, "/no@such/r.json@exit", &moment), "/no@such/r.json");
    CHECK_TEXT(moment, "exit");
    CHECK_TEXT(cmt_split_moment(arena, "/no@such/r.json", &moment), "/no@such/r.json");
    CHECK(!moment);
}

int main(void)
{
    Arena arena = {0};
    functions_are_shortened(&arena);
    frames_are_labelled(&arena);
    the_last_moment_of_a_name_counts();
    a_mark_may_hold_an_at_sign(&arena);
    cmt_arena_free(&arena);
    return 0;
}
