# The names of the CUDA runtime's functions, for labels.c. The __cuda ones are what nvcc calls.
set(names cudaLaunchKernel cudaGetKernel cudaInitModule cudaRegisterFatBinary
          cudaRegisterFatBinaryEnd cudaUnregisterFatBinary)
foreach(folder IN LISTS CUDAToolkit_INCLUDE_DIRS)
  file(GLOB headers ${folder}/cuda_runtime*.h ${folder}/cuda_*_interop.h
       ${folder}/cuda_profiler_api.h)
  foreach(header IN LISTS headers)
    file(READ ${header} text)
    string(REGEX MATCHALL "(CUDARTAPI|cudaError_t) +cuda[A-Z][A-Za-z0-9]*" found "${text}")
    list(TRANSFORM found REPLACE ".* " "")
    list(APPEND names ${found})
  endforeach()
endforeach()
list(REMOVE_DUPLICATES names)
list(JOIN names "\",\n\"" text)
file(GENERATE OUTPUT runtime_functions.h CONTENT "\"${text}\",\n")
target_include_directories(cmt_core PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
