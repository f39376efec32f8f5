#include "report/json_fields.h"

/* Each table sets OWNER to its struct. */
#define NAMED(json_name, member, kind, ...)                                                        \
    {                                                                                              \
        .name = json_name, .offset = offsetof(OWNER, member), .type = FIELD_##kind, __VA_ARGS__    \
    }
#define FIELD(member, kind, ...) NAMED(#member, member, kind, __VA_ARGS__)
#define NUMBER(member) FIELD(member, SIGNED)
#define COUNT(member) FIELD(member, SIGNED, .presence = ABSENT_IS_ZERO)
#define TEXT(member) FIELD(member, TEXT)
#define TEXT_OR(member, text) FIELD(member, TEXT, .fallback = text)
#define NEEDED(member, kind) FIELD(member, kind, .presence = REQUIRED)
#define OBJECT(member, fields, ...) FIELD(member, OBJECT, .parts = fields, __VA_ARGS__)
#define ITEMS(member, kind, item, ...)                                                             \
    FIELD(member, kind, .parts = item, .item_size = sizeof *((OWNER *)0)->member.items, __VA_ARGS__)
#define ITEM(kind, ...) (&(const Field){.presence = REQUIRED, .type = FIELD_##kind, __VA_ARGS__})
#define LIST(member, kind) ITEMS(member, LIST, ITEM(kind))
#define OBJECTS(member, fields, ...) ITEMS(member, LIST, ITEM(OBJECT, .parts = fields), __VA_ARGS__)
#define TEXT_MAP(member) ITEMS(member, MAP, ITEM(TEXT, .offset = offsetof(TextPair, value)))
#define BUCKET(NAME, name) NAMED(#name "_bytes", bytes[BUCKET_##NAME], SIGNED),
#define SPARSE_BUCKET(NAME, name)                                                                  \
    NAMED(#name "_bytes", bytes[BUCKET_##NAME], SIGNED, .presence = ZERO_IS_ABSENT),
#define CONTEXT_ITEM(NAME, item)                                                                   \
    {.name = #item "_bytes", .type = FIELD_SIGNED, .offset = ITEM_##NAME * sizeof(int64_t)},

/* A line holds the fields that belong together. */
// clang-format off
static const Field context[] = {CMT_CONTEXT_ITEMS(CONTEXT_ITEM) {0}};

#define OWNER ReportProcess
static const Field process[] = {
    NUMBER(pid), NUMBER(ppid), TEXT(host), TEXT(program), LIST(command, TEXT),
    TEXT(start_time), TEXT_OR(ended, "unknown"), NUMBER(duration_ns),
    TEXT(run_id), NUMBER(rank), NUMBER(local_rank), NUMBER(world_size), TEXT_MAP(labels),
    {0}};
#undef OWNER

#define OWNER ReportEnvironment
static const Field environment[] = {
    TEXT(kernel_driver_version), TEXT(libcuda_version), TEXT(cuda_version),
    FIELD(simulated, BOOL), TEXT_MAP(variables),
    {0}};
#undef OWNER

#define OWNER ReportCupti
static const Field cupti[] = {
    TEXT_OR(status, "off"), NUMBER(audited_count), NUMBER(missed_count), NUMBER(missed_bytes),
    {0}};
#undef OWNER

#define OWNER ReportHolding
static const Field holding[] = {
    NEEDED(site, SITE), COUNT(live_count), COUNT(used_bytes), CMT_BUCKETS(SPARSE_BUCKET)
    FIELD(managed_requested_bytes, SIGNED, .presence = ZERO_IS_ABSENT),
    FIELD(imported_bytes, SIGNED, .presence = ZERO_IS_ABSENT),
    {0}};
#undef OWNER

#define OWNER ReportAllocator
static const Field allocator[] = {
    NEEDED(name, TEXT), NUMBER(allocated_bytes), NUMBER(reserved_bytes),
    NUMBER(max_allocated_bytes), TEXT_OR(backing, "requested"),
    {0}};
#undef OWNER

#define OWNER ReportNeighbour
static const Field neighbour[] = {NUMBER(pid), TEXT(name), NUMBER(bytes), {0}};
#undef OWNER

#define OWNER ReportCell
static const Field cell[] = {
    NEEDED(live_bytes, SIGNED), NEEDED(padding_bytes, SIGNED), NEEDED(hole_bytes, SIGNED),
    NEEDED(never_used_bytes, SIGNED),
    {0}};
#undef OWNER

#define OWNER ReportBlock
static const Field block[] = {
    FIELD(site, SITE), COUNT(live_count), COUNT(size_bytes),
    COUNT(live_bytes), COUNT(padding_bytes), COUNT(hole_bytes), COUNT(never_used_bytes),
    ITEMS(cells, LIST, ITEM(TUPLE, .parts = cell)),
    {0}};
#undef OWNER

#define OWNER ReportSnapshot
static const Field snapshot[] = {
    NEEDED(kind, TEXT), TEXT(name), NUMBER(time_ns), FIELD(site, SITE),
    FIELD(asked_bytes, UNSIGNED),
    NUMBER(used_bytes), CMT_BUCKETS(BUCKET) NUMBER(other_processes_bytes), NUMBER(free_bytes),
    NUMBER(nvml_process_bytes), NUMBER(managed_requested_bytes), NUMBER(imported_bytes),
    NUMBER(interval_peak_bytes), FIELD(interval_site, SITE),
    OBJECT(context, context), OBJECTS(allocators, allocator), OBJECTS(other_processes, neighbour),
    OBJECTS(sites, holding), OBJECTS(blocks, block),
    {0}};
#undef OWNER

#define OWNER ReportPoint
static const Field point[] = {
    NUMBER(time_ns), NUMBER(used_bytes), CMT_BUCKETS(BUCKET) NUMBER(other_processes_bytes),
    {0}};
#undef OWNER

#define OWNER ReportMaxima
static const Field maxima[] = {
    NUMBER(used_bytes), CMT_BUCKETS(BUCKET) NUMBER(waste_bytes), NUMBER(other_processes_bytes),
    NUMBER(managed_requested_bytes), NUMBER(imported_bytes), OBJECT(context, context),
    {0}};
#undef OWNER

#define OWNER ReportDevice
static const Field device[] = {
    NEEDED(ordinal, SIGNED), TEXT(uuid), TEXT(pci_bus_id), TEXT(name),
    NUMBER(total_bytes), NUMBER(cuda_total_bytes), NUMBER(driver_reserved_bytes),
    TEXT_OR(attribution, "unknown"), NUMBER(block_bytes), NUMBER(resident_threads),
    OBJECT(peak, snapshot, .presence = REQUIRED), OBJECT(exit, snapshot, .presence = REQUIRED),
    OBJECTS(snapshots, snapshot), COUNT(snapshots_omitted),
    OBJECT(max, maxima), OBJECTS(timeline, point),
    {0}};
#undef OWNER

#define OWNER ReportSite
static const Field site[] = {
    NEEDED(id, SITE), NEEDED(key, TEXT), TEXT(api), NEEDED(kind, TEXT), TEXT(library), TEXT(kernel),
    NUMBER(device), FIELD(location, FRAME), LIST(stack, FRAME), NUMBER(calls), NUMBER(failed),
    FIELD(min_requested_bytes, UNSIGNED), FIELD(max_requested_bytes, UNSIGNED),
    FIELD(total_requested_bytes, UNSIGNED), NUMBER(total_delta_bytes), NUMBER(stack_limit_bytes),
    NUMBER(migrated_to_device_bytes), NUMBER(migrated_to_host_bytes),
    NUMBER(gpu_page_faults), NUMBER(cpu_page_faults),
    {0}};
#undef OWNER

#define OWNER ReportFrame
static const Field frame[] = {
    TEXT(function), TEXT(file), NUMBER(line), TEXT_OR(language, "native"),
    FIELD(module, MODULE), NUMBER(offset),
    {0}};
#undef OWNER

#define OWNER ReportModule
static const Field module[] = {NEEDED(path, TEXT), TEXT(build_id), {0}};
#undef OWNER

#define OWNER ReportCall
static const Field call[] = {
    NUMBER(seq), NUMBER(time_ns), NUMBER(thread), TEXT(api), NUMBER(device), FIELD(site, SITE),
    FIELD(requested_bytes, UNSIGNED), NUMBER(delta_bytes), NUMBER(free_after_bytes),
    TEXT_OR(source, "none"), NUMBER(result), TEXT(result_name), NUMBER(frees),
    {0}};
#undef OWNER

#define OWNER ReportFinding
static const Field finding[] = {
    NEEDED(rule, TEXT), NEEDED(key, TEXT), NEEDED(severity, TEXT), NUMBER(device), NUMBER(bytes),
    LIST(sites, SITE), TEXT_OR(message, ""), TEXT(advice),
    ITEMS(data, MAP, &(const Field){.type = FIELD_DATUM}),
    {0}};
#undef OWNER

#define OWNER Report
const Field cmt_report_fields[] = {
    TEXT(tool_version), NEEDED(complete, BOOL), LIST(gaps, TEXT),
    OBJECT(process, process), OBJECT(environment, environment), OBJECT(cupti, cupti),
    OBJECTS(devices, device, .presence = REQUIRED), OBJECTS(sites, site, .presence = REQUIRED),
    OBJECTS(frames, frame), OBJECTS(modules, module),
    OBJECTS(calls, call), COUNT(calls_omitted), OBJECTS(findings, finding),
    {0}};
#undef OWNER
// clang-format on
