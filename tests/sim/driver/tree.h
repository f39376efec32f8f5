/* An ordered set of nodes that lie inside their owners (a treap). */
#ifndef CMT_SIM_TREE_H
#define CMT_SIM_TREE_H

#include <stdint.h>

typedef struct TreeNode {
    uint64_t key, tiebreak; /* The pair is unique in a tree. */
    struct TreeNode *left, *right;
} TreeNode;

void cmt_tree_insert(TreeNode **root, TreeNode *node);
void cmt_tree_remove(TreeNode **root, const TreeNode *node);
/* The first node whose key is at least `key`, or NULL. */
void *cmt_tree_ceiling(TreeNode *root, uint64_t key);
/* The last node whose key is at most `key`, or NULL. */
void *cmt_tree_floor(TreeNode *root, uint64_t key);

#endif
