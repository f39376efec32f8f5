/* Executable graphs, and the memory that their nodes allocate. What a graph allocates and frees
 * within one launch never shows as requested: it is the cache of the graphs' pool. */
#include "meter/graphs.h"

#include "meter/contexts.h"
#include "meter/costs.h"
#include "meter/operations.h"
#include "meter/seen.h"

#include <stdlib.h>

enum {
    /* Past this many addresses the oldest is forgotten, and its site is that of the launch. */
    MOST_SITES = 32768
};

typedef struct {
    uint64_t address;
    uint64_t bytes; /* 0 for a free */
} MemoryNode;

/* By address, the site that captured an allocation; or by handle, what a launch leaves changed. */
typedef struct {
    UT_hash_handle hh;
    uint64_t key;
    uint32_t site;
    size_t count;
    MemoryNode nodes[];
} Entry;

/* Under the recorder's lock. */
static Entry *sites, *plans;

static Entry *find(Entry *table, uint64_t key)
{
    Entry *entry = NULL;
    HASH_FIND(hh, table, &key, sizeof key, entry);
    return entry;
}

static void remove_entry(Entry **table, uint64_t key)
{
    Entry *entry = find(*table, key);
    if (entry) {
        HASH_DEL(*table, entry);
        free(entry);
    }
}

/* If memory runs out, the graph's allocations show as pool cache. */
static void put_entry(Entry **table, Entry *entry)
{
    remove_entry(table, entry->key);
    HASH_ADD(hh, *table, key, sizeof entry->key, entry);
    if (!CMT_WAS_ADDED(entry)) {
        free(entry);
    }
}

static void watch_graph_memory(Device *device)
{
    device->has_graph_memory = true;
    cmt_pools_watch(device, GRAPH_POOL, false);
}

void cmt_graphs_note_allocation(Call *call)
{
    watch_graph_memory(call->device);
    Batch batch;
    if (!cmt_batch_open(&batch, call, call->device)) {
        return;
    }
    uint32_t site = cmt_batch_list(&batch, SITE_GRAPH, NULL);
    batch.event.requested = call->bytes;
    batch.event.source = SOURCE_POOL;
    Entry *entry = malloc(sizeof *entry);
    if (entry) {
        *entry = (Entry){.key = cmt_call_output(call), .site = site};
        put_entry(&sites, entry);
    }
    if (HASH_COUNT(sites) > MOST_SITES) {
        remove_entry(&sites, sites->key);
    }
    cmt_batch_close(&batch);
}

static void after_add_allocation(Call *call)
{
    if (!cmt_step_failed(call, call->bytes)) {
        call->stack = cmt_stack_capture(call->caller);
        cmt_graphs_note_allocation(call);
    }
}

static bool read_memory_node(CUgraphNode node, int ordinal, MemoryNode *out)
{
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    CUDA_MEM_ALLOC_NODE_PARAMS allocation;
    CUdeviceptr address = 0;
    (void)CMT_ASK(cuGraphNodeGetType, node, &type);
    if (type == CU_GRAPH_NODE_TYPE_MEM_ALLOC &&
        CMT_ASK(cuGraphMemAllocNodeGetParams, node, &allocation)) {
        *out = (MemoryNode){allocation.dptr, allocation.bytesize};
        return allocation.poolProps.location.id == ordinal && allocation.bytesize > 0;
    }
    if (type == CU_GRAPH_NODE_TYPE_MEM_FREE &&
        CMT_ASK(cuGraphMemFreeNodeGetParams, node, &address)) {
        *out = (MemoryNode){address, 0};
        return true;
    }
    return false;
}

/* Until the plan is reduced, `bytes` of a node in the order of the graph. */
typedef struct {
    MemoryNode node;
    size_t place;
} PlacedNode;

static int by_address_then_place(const void *left, const void *right)
{
    const PlacedNode *one = left;
    const PlacedNode *other = right;
    return one->node.address != other->node.address
               ? (one->node.address > other->node.address) -
                     (one->node.address < other->node.address)
               : (one->place > other->place) - (one->place < other->place);
}

/* At each address, allocations and frees cancel; what is left over outlasts the launch. */
static Entry *reduce(PlacedNode *nodes, size_t count)
{
    Entry *plan = calloc(1, sizeof *plan + count * sizeof(MemoryNode));
    qsort(nodes, count, sizeof *nodes, by_address_then_place);
    for (size_t i = 0; plan && i < count;) {
        MemoryNode last = {nodes[i].node.address, 0};
        long balance = 0;
        for (; i < count && nodes[i].node.address == last.address; i++) {
            balance += nodes[i].node.bytes ? 1 : -1;
            last.bytes = nodes[i].node.bytes ? nodes[i].node.bytes : last.bytes;
        }
        if (balance != 0) {
            plan->nodes[plan->count++] = (MemoryNode){last.address, balance > 0 ? last.bytes : 0};
        }
    }
    return plan;
}

/* NULL for a graph with no memory nodes. */
static Entry *make_plan(CUgraph graph, int ordinal)
{
    size_t total = 0;
    if (!CMT_ASK(cuGraphGetNodes, graph, NULL, &total) || total == 0) {
        return NULL;
    }
    CUgraphNode *handles = calloc(total, sizeof(CUgraphNode));
    PlacedNode *nodes = calloc(total, sizeof *nodes);
    size_t count = 0;
    if (handles && nodes && CMT_ASK(cuGraphGetNodes, graph, handles, &total)) {
        for (size_t i = 0; i < total; i++) {
            nodes[count].place = i;
            count += read_memory_node(handles[i], ordinal, &nodes[count].node);
        }
    }
    Entry *plan = count > 0 ? reduce(nodes, count) : NULL;
    free(handles);
    free(nodes);
    return plan;
}

static void after_instantiate(Call *call)
{
    if (cmt_step_failed(call, 0)) {
        return;
    }
    Entry *plan = make_plan((CUgraph)call->handle, call->device->ordinal);
    if (plan) {
        watch_graph_memory(call->device);
        plan->key = cmt_call_output(call);
    }
    /* A kernel that was first launched into this capture has not really run yet. */
    cmt_seen_forget_all();
    Batch batch;
    Level level;
    if (!cmt_costs_open(call, &batch, &level, true)) {
        free(plan);
        return;
    }
    /* The handle may have been that of a graph that went with its context. */
    remove_entry(&plans, cmt_call_output(call));
    if (plan) {
        put_entry(&plans, plan);
    }
    cmt_batch_add_object(&batch, OBJECT_GRAPH, cmt_call_output(call), 0, call->context);
    cmt_costs_close(&batch, &level);
}

static bool before_launch(Call *call)
{
    call->context = cmt_contexts_current(call);
    if (!call->context) {
        return false;
    }
    if (!cmt_seen_has(cmt_seen_key(SEEN_GRAPH, call->context, call->handle)) ||
        cmt_measures_every_call) {
        return cmt_step_enter_and_read(call);
    }
    return call->context->device->has_graph_memory && cmt_call_enter(call);
}

static void record_node(Batch *batch, Placement *placement)
{
    if (placement->requested == 0) {
        cmt_record(CMT_EVENT(KeyEvent, EVENT_RELEASE, batch->device->ordinal, placement->address,
                             batch->call->began));
        return;
    }
    const Entry *captured = find(sites, placement->address);
    bool is_here = captured && captured->site < batch->ledger->site_count &&
                   batch->ledger->sites[captured->site].saved.head.device == batch->device->ordinal;
    cmt_step_record_pieces(batch, placement, is_here ? captured->site : batch->event.site);
}

static void run_plan(Call *call, const Entry *plan)
{
    Placement *placements = calloc(plan->count + 1, sizeof *placements);
    if (!placements) {
        cmt_recorder_stop(ENOMEM);
        return;
    }
    for (size_t i = 0; i < plan->count; i++) {
        const MemoryNode *node = &plan->nodes[i];
        placements[i] = (Placement){.address = node->address,
                                    .requested = node->bytes,
                                    .padded = cmt_padded(call->device, node->bytes),
                                    .pool = GRAPH_POOL};
        if (node->bytes) {
            cmt_step_query(node->address, &placements[i].first);
            cmt_step_place_in_chunks(&placements[i]);
        }
    }
    PoolReadings pools;
    cmt_pools_read(&pools, call->device);
    call->stack = cmt_stack_capture(call->caller);
    Batch batch;
    if ((plan->count > 0 || pools.count > 0) && cmt_batch_open(&batch, call, call->device)) {
        cmt_pools_record(&batch, &pools, cmt_batch_list(&batch, SITE_GRAPH, NULL));
        batch.event.source = SOURCE_POOL;
        for (size_t i = 0; i < plan->count; i++) {
            record_node(&batch, &placements[i]);
        }
        cmt_batch_close(&batch);
    }
    for (size_t i = 0; i < plan->count; i++) {
        free(placements[i].chunks);
    }
    free(placements);
}

static void after_launch(Call *call)
{
    if (cmt_step_failed(call, 0) || !cmt_recorder_lock()) {
        return;
    }
    /* Only destroying the graph frees its plan, and no program does that during a launch. */
    const Entry *plan = find(plans, call->handle);
    cmt_recorder_unlock();
    if (plan) {
        run_plan(call, plan);
    }
    uint64_t key = cmt_seen_key(SEEN_GRAPH, call->context, call->handle);
    if (!cmt_seen_has(key) || cmt_measures_every_call) {
        cmt_seen_add(key);
        cmt_graph_change.after(call);
    }
}

static bool before_destroy(Call *call)
{
    if (cmt_recorder_lock()) {
        remove_entry(&plans, call->handle);
        cmt_recorder_unlock();
    }
    call->operation = &cmt_graph_object_destroy;
    return call->operation->before(call);
}

#define AS_GRAPH .kind = SITE_GRAPH_EXEC, .account = ITEM_GRAPHS
const Operation cmt_graph_add_allocation = {cmt_call_enter, after_add_allocation,
                                            .kind = SITE_GRAPH};
const Operation cmt_graph_instantiate = {cmt_step_enter_and_read, after_instantiate, AS_GRAPH};
const Operation cmt_graph_launch = {before_launch, after_launch, AS_GRAPH};
const Operation cmt_graph_destroy = {.before = before_destroy};
