/* Not the driver, though it has names like the driver's. */
int cuInit(unsigned flags)
{
    return 4200 + (int)flags;
}

int cudnnCreate(unsigned flags)
{
    return 4300 + (int)flags;
}

int curl_easy_init(unsigned flags)
{
    return 4400 + (int)flags;
}
