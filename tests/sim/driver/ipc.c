/* Another process's allocation, opened by its IPC handle. It costs the importer nothing. */
#include "driver/memory.h"

#include <unistd.h>

typedef struct {
    uint64_t pid, buffer_id, size, offset, block_size;
} Ticket;

typedef struct Import {
    Ticket ticket;
    Span *addresses;
    int openings;
    struct Import *prev, *next;
} Import;

static Import *imports;

API(cuIpcGetMemHandle, 4010, CUipcMemHandle *handle, CUdeviceptr address)
{
    ENTER_CONTEXT(context);
    const Range *range = cmt_range_around(address);
    NEED(handle && range && range->type == RANGE_LINEAR, INVALID_VALUE);
    Ticket ticket = {getpid(), range->buffer_id, range->size, range->address - range->extent.base,
                     range->extent.size};
    memset(handle, 0, sizeof *handle);
    memcpy(handle, &ticket, sizeof ticket);
    return CUDA_SUCCESS;
}

static void close_import(Range *range)
{
    Import *import = range->source;
    DL_DELETE(imports, import);
    cmt_addresses_give(import->addresses);
    free(import);
}

static Import *open_import(Context *context, const Ticket *ticket)
{
    Import *import;
    DL_FOREACH (imports, import) {
        if (memcmp(&import->ticket, ticket, sizeof *ticket) == 0) {
            return import;
        }
    }
    Span *addresses = cmt_addresses_take(ticket->block_size);
    if (!addresses) {
        return NULL;
    }
    import = cmt_zeroed(1, sizeof *import);
    *import = (Import){*ticket, .addresses = addresses};
    DL_APPEND(imports, import);
    Range *range = cmt_range_new(RANGE_IMPORT, addresses->start + ticket->offset, ticket->size,
                                 context->device, context, close_import);
    range->extent = (Extent){cmt_block_next_id(), addresses->start, ticket->block_size};
    range->source = import;
    return import;
}

API(cuIpcOpenMemHandle_v2, 11000, CUdeviceptr *address, CUipcMemHandle handle, unsigned flags)
{
    ENTER_CONTEXT(context);
    Ticket ticket;
    memcpy(&ticket, &handle, sizeof ticket);
    NEED(address && flags <= CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS, INVALID_VALUE);
    NEED(ticket.size && ticket.offset + ticket.size <= ticket.block_size, INVALID_VALUE);
    NEED(ticket.pid != (uint64_t)getpid(), INVALID_CONTEXT);
    Import *import = open_import(context, &ticket);
    NEED(import, OUT_OF_MEMORY);
    import->openings++;
    *address = import->addresses->start + ticket.offset;
    return CUDA_SUCCESS;
}

API(cuIpcCloseMemHandle, 4010, CUdeviceptr address)
{
    ENTER_CONTEXT(context);
    Range *range = cmt_range_at(address);
    NEED(range && range->type == RANGE_IMPORT, INVALID_VALUE);
    if (--((Import *)range->source)->openings == 0) {
        cmt_object_delete(range);
    }
    return CUDA_SUCCESS;
}
