/* Tells whether the library that was loaded is the one these headers describe. */
#ifndef DINGER_ABI_H
#define DINGER_ABI_H

#include "dinger/base.h"

DG_BEGIN_DECLARATIONS

/* Raised whenever a public struct or signature changes. It is also the soname's number. */
enum { DG_ABI_VERSION = 2 };

/* The DG_ABI_VERSION that the library was built with. If it differs from yours, call nothing else.
 * On Linux the soname prevents a mismatch, but nothing does so for a DLL or a copied plug-in. */
DG_API int32_t dg_abi_version(void);

DG_END_DECLARATIONS
#endif
