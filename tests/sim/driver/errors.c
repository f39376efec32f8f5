#include "driver/driver.h"

#include "../errors.h"

#define AS_NAME(code, runtime_code, text) error == code ? #code:
#define AS_TEXT(code, runtime_code, text) error == code ? text:

API(cuGetErrorName, 6000, CUresult error, const char **name)
{
    NEED(name, INVALID_VALUE);
    *name = CMT_SIM_ERRORS(AS_NAME) NULL;
    return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

API(cuGetErrorString, 6000, CUresult error, const char **text)
{
    NEED(text, INVALID_VALUE);
    *text = CMT_SIM_ERRORS(AS_TEXT) NULL;
    return *text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
