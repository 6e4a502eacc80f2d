/* The version of the libraries' binary interface. */
#include "dinger/abi.h"

int32_t dg_abi_version(void) {
    return DG_ABI_VERSION;
}
