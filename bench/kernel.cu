__global__ void empty_kernel()
{
}

extern "C" void cmt_launch_empty_kernel(void)
{
    empty_kernel<<<1, 1>>>();
}
