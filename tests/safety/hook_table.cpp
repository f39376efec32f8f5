// Compiles only if each row of the hook table passes on what cuda.h declares: as many arguments,
// each of the same size and passed in the same way.
#define __CUDA_API_VERSION_INTERNAL // declares the older variants and the _ptsz twins too
#include <cuda.h>

#include <cstdint>
#include <type_traits>

typedef void *Out;
typedef const void *In;
typedef uint64_t Handle;

template <class One, class Other>
constexpr bool pass_alike = std::is_same_v<One, Other> ||
                            (sizeof(One) == sizeof(Other) && !std::is_class_v<One> &&
                             !std::is_class_v<Other> && !std::is_floating_point_v<One> &&
                             !std::is_floating_point_v<Other>);

template <class... Ours, class... Theirs>
constexpr bool match(CUresult (*)(Ours...), CUresult (*)(Theirs...))
{
    if constexpr (sizeof...(Ours) == sizeof...(Theirs)) {
        return (pass_alike<Ours, Theirs> && ...);
    }
    return false;
}

static_assert(!match((CUresult(*)(uint64_t)) nullptr, &cuInit));
static_assert(!match((CUresult(*)(unsigned, unsigned)) nullptr, &cuInit));

#define HOOK(name, parameters, ...)                                                                \
    static_assert(match((CUresult(*) parameters) nullptr, &name), #name);
#define RESOLVER HOOK
#include "hook/table.h"
