#include "driver/tree.h"

#include <stdbool.h>
#include <stddef.h>

static uint64_t priority(const TreeNode *node)
{
    uint64_t mixed = (uintptr_t)node * UINT64_C(0x9e3779b97f4a7c15);
    return (mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93);
}

static bool before(const TreeNode *a, const TreeNode *b)
{
    return a->key != b->key ? a->key < b->key : a->tiebreak < b->tiebreak;
}

void cmt_tree_insert(TreeNode **root, TreeNode *node)
{
    while (*root && priority(*root) > priority(node)) {
        root = before(node, *root) ? &(*root)->left : &(*root)->right;
    }
    TreeNode **lower = &node->left, **higher = &node->right;
    for (TreeNode *rest = *root; rest;) {
        if (before(rest, node)) {
            *lower = rest;
            lower = &rest->right;
            rest = rest->right;
        } else {
            *higher = rest;
            higher = &rest->left;
            rest = rest->left;
        }
    }
    *lower = *higher = NULL;
    *root = node;
}

void cmt_tree_remove(TreeNode **root, const TreeNode *node)
{
    while (*root != node) {
        root = before(node, *root) ? &(*root)->left : &(*root)->right;
    }
    TreeNode *lower = node->left, *higher = node->right;
    while (lower && higher) {
        if (priority(lower) > priority(higher)) {
            *root = lower;
            root = &lower->right;
            lower = lower->right;
        } else {
            *root = higher;
            root = &higher->left;
            higher = higher->left;
        }
    }
    *root = lower ? lower : higher;
}

void *cmt_tree_ceiling(TreeNode *root, uint64_t key)
{
    TreeNode *best = NULL;
    for (; root; root = root->key >= key ? root->left : root->right) {
        best = root->key >= key ? root : best;
    }
    return best;
}

void *cmt_tree_floor(TreeNode *root, uint64_t key)
{
    TreeNode *best = NULL;
    for (; root; root = root->key <= key ? root->right : root->left) {
        best = root->key <= key ? root : best;
    }
    return best;
}
