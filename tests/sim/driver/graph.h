/* Graphs. Edges are not kept: nodes run in the order in which they were added. */
#ifndef CMT_SIM_GRAPH_H
#define CMT_SIM_GRAPH_H

#include "driver/module.h"
#include "driver/stream.h"

typedef struct {
    CUgraphNodeType type;
    union {
        Launch launch;
        struct {
            Device *device;
            uint64_t address, size;
        };
        Graph *child;
    };
} Step;

typedef struct Node {
    Object object;
    Step step;
    struct Node *prev, *next;
} Node;

struct Graph {
    Object object;
    Node *nodes;
    size_t node_count;
};

Graph *cmt_graph_new(void);
/* Each adds a node, and gives its handle unless `out` is NULL. */
CUresult cmt_graph_add_launch(Graph *graph, const Launch *launch, CUgraphNode *out);
CUresult cmt_graph_add_allocation(Graph *graph, Device *device, uint64_t size, CUdeviceptr *address,
                                  CUgraphNode *out);
CUresult cmt_graph_add_free(Graph *graph, CUdeviceptr address, CUgraphNode *out);

#endif
