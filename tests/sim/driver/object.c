/* Handles that can be checked, and that end with their context. */
#include "driver/driver.h"

/* Ranges are found by address, in a tree of their own, and need not fill this one. */
static TreeNode *handles;

void *cmt_object_new(size_t size, Kind kind, Context *owner, void (*finish)(void *object))
{
    Object *object = cmt_zeroed(1, size);
    *object = (Object){{.key = (uintptr_t)object}, kind, owner, finish, NULL, NULL};
    if (kind != KIND_RANGE) {
        cmt_tree_insert(&handles, &object->node);
    }
    if (owner) {
        DL_PREPEND(owner->owned, object);
    }
    return object;
}

void *cmt_object_find(const void *handle, Kind kind)
{
    Object *object = cmt_tree_floor(handles, (uintptr_t)handle);
    return object && object == handle && object->kind == kind ? object : NULL;
}

void cmt_object_delete(void *handle)
{
    Object *object = handle;
    if (object->finish) {
        object->finish(object);
    }
    if (object->kind != KIND_RANGE) {
        cmt_tree_remove(&handles, &object->node);
    }
    if (object->owner) {
        DL_DELETE(object->owner->owned, object);
    }
    free(object);
}

CUresult cmt_object_destroy(const void *handle, Kind kind)
{
    Object *object = cmt_object_find(handle, kind);
    NEED(object, INVALID_HANDLE);
    cmt_object_delete(object);
    return CUDA_SUCCESS;
}
