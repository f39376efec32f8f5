/* What the hook table's rows can be. Each comment names the Call's arguments that are needed. */
#ifndef CMT_METER_OPERATIONS_H
#define CMT_METER_OPERATIONS_H

#include "meter/call.h"

/* start.c */
extern const Operation cmt_init;

/* contexts.c */
extern const Operation cmt_context_create, cmt_primary_retain; /* out, ordinal */
extern const Operation cmt_context_destroy;                    /* handle */
extern const Operation cmt_primary_release;                    /* ordinal */

/* allocations.c */
extern const Operation cmt_alloc;       /* out, bytes */
extern const Operation cmt_alloc_pitch; /* out, second_out (the pitch), bytes (a row's), rows */
extern const Operation cmt_free;        /* handle */

/* stream_ordered.c */
extern const Operation cmt_alloc_async;  /* out, bytes, stream */
extern const Operation cmt_free_async;   /* handle, stream */
extern const Operation cmt_pool_destroy; /* handle */
extern const Operation cmt_pool_trim, cmt_synchronize;

/* costs.c */
extern const Operation cmt_launch, cmt_function_load; /* handle, first_use */
extern const Operation cmt_module_load, cmt_module_unload, cmt_graph_change;
extern const Operation cmt_page_tables; /* bytes, if it maps a known size */
extern const Operation cmt_set_limit;   /* handle (the limit) */

/* objects.c */
extern const Operation cmt_stream_create;                   /* out */
extern const Operation cmt_stream_destroy;                  /* handle */
extern const Operation cmt_host_alloc;                      /* out or handle, bytes */
extern const Operation cmt_graph_object_destroy;            /* handle */
extern const Operation cmt_host_free;                       /* handle */
extern const Operation cmt_alloc_managed;                   /* out, bytes */
extern const Operation cmt_array_create, cmt_array_destroy; /* out, bytes; handle */

/* graphs.c */
extern const Operation cmt_graph_add_allocation;            /* out, bytes */
extern const Operation cmt_graph_instantiate;               /* out, handle (the graph) */
extern const Operation cmt_graph_launch, cmt_graph_destroy; /* handle */

/* virtual.c */
extern const Operation cmt_physical_create;  /* out, bytes, description */
extern const Operation cmt_physical_import;  /* out */
extern const Operation cmt_physical_retain;  /* out */
extern const Operation cmt_physical_release; /* handle */
extern const Operation cmt_map;              /* handle (the address), bytes, target */
extern const Operation cmt_unmap;            /* handle, bytes */
extern const Operation cmt_import;           /* out */

/* moments.c */
extern const Operation cmt_mem_get_info; /* out */

/* array_size.c: 0 for a format that is not known. */
__attribute__((pure)) uint64_t cmt_array_size(const CUDA_ARRAY_DESCRIPTOR *shape);
__attribute__((pure)) uint64_t cmt_array_3d_size(const CUDA_ARRAY3D_DESCRIPTOR *shape,
                                                 unsigned levels);

#endif
