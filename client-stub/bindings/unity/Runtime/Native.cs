// The C library. None of its functions calls back, so they suit IL2CPP as well as Mono.
// To use another, call it as a member of Native and run `make generate`, which imports it.
using System;
using System.Runtime.InteropServices;

namespace Dinger
{
    sealed class ClientHandle : SafeHandle
    {
        public ClientHandle() : base(IntPtr.Zero, true) { }

        public override bool IsInvalid => handle == IntPtr.Zero;

        protected override bool ReleaseHandle()
        {
            Native.dg_client_close(handle);
            return true;
        }
    }

    static partial class Native
    {
        const string Library = "dinger";

        public static void CheckVersion()
        {
            int found = dg_abi_version();
            if (found == Limits.AbiVersion) return;
            throw new DingerException($"the native dinger library has ABI {found}, but this wrapper " +
                                      $"needs {Limits.AbiVersion}: take both from one package");
        }
    }
}
